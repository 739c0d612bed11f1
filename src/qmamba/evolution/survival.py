"""Who lives on. Each rule returns the next population, and the points that lost their place."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from qmamba.evolution.distances import replace_nearest
from qmamba.evolution.population import Points, Population, union

Survival = Callable[[Population, Population, np.random.Generator], tuple[Population, Points]]

_LEAST_WEIGHT = 1e-8


def direct(
    parents: Population, children: Population, rng: np.random.Generator
) -> tuple[Population, Points]:
    """A child replaces its own parent if it is better. Changes `parents` in place."""
    (beaten,) = (children.costs < parents.costs).nonzero()
    displaced = parents.points.take(beaten, axis=0)
    parents.points[beaten], parents.costs[beaten] = children.take(beaten)
    return parents, displaced


def crowding(
    parents: Population, children: Population, rng: np.random.Generator
) -> tuple[Population, Points]:
    """A child replaces its nearest member if it is better. Changes `parents` in place."""
    return parents, replace_nearest(*parents, *children)


def roulette(
    parents: Population, children: Population, rng: np.random.Generator
) -> tuple[Population, Points]:
    """Draws without replacement, weighted by how far a cost lies below the worst."""
    pool = union([parents, children])
    succeeded = pool.costs < np.inf
    halves = pool.costs / 2  # whose differences cannot overflow
    margins = np.maximum(halves.max(where=succeeded, initial=-1e308) - halves, 0)
    weights = margins / (margins.max() or 1) + _LEAST_WEIGHT
    # The order in which exponential clocks ring is that of successive weighted draws.
    clocks = rng.standard_exponential(len(weights)) / weights
    clocks[~succeeded] = np.inf
    return _chosen(pool, clocks.argsort(kind="stable")[: len(parents.costs)])


def tournament(
    parents: Population, children: Population, rng: np.random.Generator
) -> tuple[Population, Points]:
    """Independent duels between random points."""
    pool = union([parents, children])
    first, second = (rng.random((2, len(parents.costs))) * len(pool.costs)).astype(np.intp)
    return _chosen(pool, np.where(pool.costs[second] < pool.costs[first], second, first))


def _chosen(pool: Population, winners: NDArray[np.intp]) -> tuple[Population, Points]:
    losers = np.bincount(winners, minlength=len(pool.costs)) == 0
    parents = slice(len(winners))
    return pool.take(winners), pool.points[parents].compress(losers[parents], axis=0)


def drop_worst(population: Population, size: int) -> tuple[Population, Points]:
    """Those who stay keep their order, since two of the pairings go by it."""
    ranking = population.costs.argsort(kind="stable")
    ranking[:size].sort()
    return population.take(ranking[:size]), population.points.take(ranking[size:], axis=0)
