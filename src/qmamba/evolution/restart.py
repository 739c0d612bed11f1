"""When a sub-population has converged and should be sampled afresh."""

from collections.abc import Callable
from math import inf

from numba import njit

from qmamba.evolution.population import Points, Population

# Asked once a generation, with the difference in cost that counts as none.
RestartRule = Callable[[Population, float], bool]

_LEAST_DIAGONAL = 0.05
_PATIENCE = 50


def points_converged(population: Population, tolerance: float) -> bool:
    return _diagonal_below(population.points, _LEAST_DIAGONAL)


def best_quarter_converged(population: Population, tolerance: float) -> bool:
    costs = population.costs.copy()
    costs.sort()
    return float(costs[len(costs) // 4 - 1]) - float(costs[0]) <= tolerance


def points_and_costs_converged(population: Population, tolerance: float) -> bool:
    spread = float(population.costs.max()) - float(population.costs.min())
    return spread <= tolerance and points_converged(population, tolerance)


class Stagnant:
    """The best cost has not fallen for 50 generations."""

    def __init__(self) -> None:
        self._reference, self._waited = inf, 0

    def __call__(self, population: Population, tolerance: float) -> bool:
        best = float(population.costs.min())
        self._waited += 1
        if best < self._reference - tolerance:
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
