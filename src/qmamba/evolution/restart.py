"""When a sub-population is spent and should be sampled afresh."""

from collections.abc import Callable
from math import inf

from numba import njit

from qmamba.evolution.population import Points, Population

Spent = Callable[[Population], bool]  # asked once a generation

_LEAST_DIAGONAL = 0.05
_LEAST_COST_CHANGE = 1e-8
_PATIENCE = 50


def never(population: Population) -> bool:
    return False


def collapsed(population: Population) -> bool:
    return _diagonal_below(population.points, _LEAST_DIAGONAL)


def leaders_level(population: Population) -> bool:
    """The best quarter all cost the same."""
    costs = population.costs.copy()
    costs.sort()
    return float(costs[len(costs) // 4 - 1]) - float(costs[0]) < _LEAST_COST_CHANGE


def collapsed_and_level(population: Population) -> bool:
    costs = population.costs
    return collapsed(population) and float(costs.max()) - float(costs.min()) < _LEAST_COST_CHANGE


class Stagnant:
    """The best cost has not fallen for 50 generations."""

    def __init__(self) -> None:
        self._reference, self._waited = inf, 0

    def __call__(self, population: Population) -> bool:
        best = float(population.costs.min())
        self._waited += 1
        if best < self._reference - _LEAST_COST_CHANGE:
            self._reference, self._waited = best, 0
        if self._waited < _PATIENCE:
            return False
        self._reference, self._waited = inf, 0
        return True


@njit(cache=True)
def _diagonal_below(points: Points, limit: float) -> bool:
    square = 0.0
    for j in range(points.shape[1]):
        low = high = points[0, j]
        for i in range(len(points)):
            low = points[i, j] if points[i, j] < low else low
            high = points[i, j] if points[i, j] > high else high
        square += (high - low) * (high - low)
        if square >= limit * limit:
            return False
    return True
