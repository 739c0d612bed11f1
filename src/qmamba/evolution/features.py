"""The nine numbers that a controller sees. None depends on the costs' offset or unit."""

from math import sqrt

import numpy as np
from numba import njit

from qmamba.evolution.distances import mean_distance_to, mean_pairwise_distance
from qmamba.evolution.population import Costs, Population
from qmamba.evolution.progress import Progress
from qmamba.problems import BOUND


def features(
    population: Population, progress: Progress, generation: int, generations: int, stalled: int
) -> tuple[float, ...]:
    """`stalled` counts the generations since the best cost last fell."""
    points, costs = population
    size, dimension = points.shape
    diagonal = 2 * BOUND * sqrt(dimension)
    mean, deviation, least = _scaled_costs(costs, progress.best_cost, progress.first_worst)
    widest_deviation = sqrt((size // 2) * (size - size // 2)) / size  # half at 0 and half at 1
    return (
        mean,
        mean_pairwise_distance(points) / diagonal,
        deviation / widest_deviation,
        (generations - generation) / generations,
        stalled / generations,
        mean_distance_to(points, points[costs.argmin()]) / diagonal,
        mean - least,
        mean_distance_to(points, progress.best_point) / diagonal,
        float(stalled == 0 and generation > 0),
    )


@njit(cache=True)
def _scaled_costs(costs: Costs, best: float, worst: float) -> tuple[float, float, float]:
    """Mean, standard deviation and least of the costs, with `best` as 0 and `worst` as 1.

    Failures, and anything else beyond `worst`, count as 1.
    """
    scaled = np.empty(len(costs))
    total, least = 0.0, 1.0
    span = worst / 2 - best / 2  # halves, which cannot overflow
    for i in range(len(costs)):
        gap = costs[i] / 2 - best / 2
        scaled[i] = 0.0 if gap == 0 else gap / span if gap < span else 1.0
        total += scaled[i]
        least = scaled[i] if scaled[i] < least else least
    mean, squares = total / len(costs), 0.0
    for i in range(len(costs)):
        squares += (scaled[i] - mean) * (scaled[i] - mean)
    return mean, np.sqrt(squares / len(costs)), least
