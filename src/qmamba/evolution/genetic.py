"""A genetic algorithm's pairings, crossovers and mutations."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from qmamba.evolution.population import Costs, Points
from qmamba.problems import BOUND

RANDOM, ADJACENT_INDICES, OPPOSITE_INDICES, OPPOSITE_RANKS, ADJACENT_RANKS = range(5)

Pairs = NDArray[np.int64]  # (n // 2, 2); an odd one out is in no pair, and is copied


def pairs(pairing: int, costs: Costs, rng: np.random.Generator) -> Pairs:
    if pairing == RANDOM:
        order = rng.permutation(len(costs))
    elif pairing in (ADJACENT_INDICES, OPPOSITE_INDICES):
        order = np.arange(len(costs))
    else:
        order = costs.argsort(kind="stable")
    order = order[: len(order) // 2 * 2]
    if pairing in (OPPOSITE_INDICES, OPPOSITE_RANKS):
        return order.reshape(2, -1).T.copy()
    return order.reshape(-1, 2)


def multipoint(parents: Points, pairs: Pairs, rate: float, rng: np.random.Generator) -> Points:
    """Each pair swaps each coordinate with probability `rate`."""
    children = parents.copy()
    _swap(children, pairs, rate, rng.random((len(pairs), parents.shape[1])))
    return children


@njit(cache=True)
def _swap(points: Points, pairs: Pairs, rate: float, draws: NDArray[np.float64]) -> None:
    for k in range(len(pairs)):
        first, second = pairs[k, 0], pairs[k, 1]
        for j in range(points.shape[1]):
            a, b, swapped = points[first, j], points[second, j], draws[k, j] < rate
            points[first, j] = b if swapped else a
            points[second, j] = a if swapped else b


def simulated_binary(parents: Points, pairs: Pairs, index: int, rng: np.random.Generator) -> Points:
    """Each pair's children lie about its midpoint; a higher `index` keeps them near the parents."""
    children = parents.copy()
    _spread(children, pairs, index, rng.random((len(pairs), parents.shape[1])))
    return children


@njit(cache=True)
def _spread(points: Points, pairs: Pairs, index: int, draws: NDArray[np.float64]) -> None:
    for k in range(len(pairs)):
        first, second = pairs[k, 0], pairs[k, 1]
        for j in range(points.shape[1]):
            root = _tail_root(draws[k, j], index)
            factor = root if draws[k, j] <= 0.5 else 1 / root
            middle = (points[first, j] + points[second, j]) / 2
            reach = factor * (points[second, j] - points[first, j]) / 2
            points[first, j], points[second, j] = middle - reach, middle + reach


def polynomial(points: Points, index: int, rng: np.random.Generator) -> Points:
    """Moves every coordinate part of the way to a bound; a higher `index` moves it less."""
    return _polynomial(points, index, BOUND, rng.random(points.shape))


@njit(cache=True)
def _polynomial(points: Points, index: int, bound: float, draws: NDArray[np.float64]) -> Points:
    moved = np.empty(points.shape)
    for i in range(len(points)):
        for j in range(points.shape[1]):
            edge = -bound if draws[i, j] <= 0.5 else bound
            moved[i, j] = edge + _tail_root(draws[i, j], index) * (points[i, j] - edge)
    return moved


@njit(cache=True)
def _tail_root(draw: float, index: int) -> float:
    """(2 min(u, 1 − u)) ** (1 / (index + 1)), by square roots where they serve: they are faster."""
    tail = 2 * (draw if draw <= 0.5 else 1 - draw)
    if index == 1:
        return np.sqrt(tail)
    return np.sqrt(np.sqrt(tail)) if index == 3 else tail ** (1 / (index + 1))


def gaussian(points: Points, sigma: float, rng: np.random.Generator) -> Points:
    return points + sigma * rng.standard_normal(points.shape)
