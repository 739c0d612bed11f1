"""One generation of `shade`: making the trials, and learning from those that won."""

from math import cos, log, pi, sqrt, tan

import numpy as np
from numba import njit
from numpy.typing import NDArray

from qmamba.evolution.population import Costs, Points

Array = NDArray[np.float64]

DRAWS = 10  # uniform numbers for each trial, beside one for each coordinate
F, CR, ROTATED = range(3)  # the columns of a trial's settings
_DITHER = 0.1  # of F and Cr about a remembered pair

_kernel = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@_kernel
def make_trials(
    points: Points,
    archive: Points,
    axes: Array,
    memory: Array,
    controls: tuple[float, float, float, float, float],
    bound: float,
    draws: Array,
) -> tuple[Points, Array]:
    """current-to-pbest/1 with binomial crossover. `points` are sorted, best first.

    A rotated trial crosses over along the rows of `axes`, the others along the coordinates.
    `memory` is (2, slots, 2): pairs of F and Cr that worked, for plain and for rotated trials.
    """
    elite, f_shift, cr_shift, rotated_share, archive_share = controls
    size, dimension = points.shape
    trials, settings = np.empty((size, dimension)), np.empty((size, 3))
    step = np.empty(dimension)
    for i in range(size):
        u = draws[i]
        rotated = int(u[0] < rotated_share)
        slot = int(u[1] * memory.shape[1])
        f = _positive_cauchy(memory[rotated, slot, F] + f_shift, u[2])
        normal = sqrt(-2 * log(1 - u[3])) * cos(2 * pi * u[4])
        cr = min(max(memory[rotated, slot, CR] + cr_shift + _DITHER * normal, 0.0), 1.0)
        settings[i, F], settings[i, CR], settings[i, ROTATED] = f, cr, rotated

        leader = int(u[5] * max(elite * size, 2))
        first = (i + 1 + int(u[6] * (size - 1))) % size
        if len(archive) and u[7] < archive_share:
            second = archive[int(u[8] * len(archive))]
        else:
            second = points[(first + 1 + int(u[8] * (size - 1))) % size]
        for j in range(dimension):
            step[j] = f * (points[leader, j] - points[i, j] + points[first, j] - second[j])
            trials[i, j] = points[i, j]

        forced = int(u[9] * dimension)
        for k in range(dimension):
            if k != forced and u[DRAWS + k] >= cr:
                continue
            if not rotated:
                trials[i, k] += step[k]
                continue
            along = 0.0
            for j in range(dimension):
                along += axes[k, j] * step[j]
            for j in range(dimension):
                trials[i, j] += along * axes[k, j]
        for j in range(dimension):
            if abs(trials[i, j]) > bound:
                trials[i, j] = (points[i, j] + (bound if trials[i, j] > 0 else -bound)) / 2
    return trials, settings


@_kernel
def _positive_cauchy(centre: float, draw: float) -> float:
    """Drawn from above 0 only, and cut off at 1."""
    below = 0.5 - np.arctan(centre / _DITHER) / pi
    return min(centre + _DITHER * tan(pi * (below + (1 - below) * draw - 0.5)), 1.0)


@_kernel
def select(points: Points, costs: Costs, trials: Points, trial_costs: Costs) -> Array:
    """Swaps each trial with its parent unless it is worse, so that `trials` ends with the losers.

    Returns what each trial gained, as a share of the most that any did.
    """
    gains, most = np.zeros(len(costs)), 0.0
    for i in range(len(costs)):
        if trial_costs[i] <= costs[i] and trial_costs[i] < np.inf:
            if costs[i] < np.inf:
                gains[i] = costs[i] / 2 - trial_costs[i] / 2  # halves, which cannot overflow
                most = max(most, gains[i])
            costs[i], trial_costs[i] = trial_costs[i], costs[i]
            for j in range(points.shape[1]):
                points[i, j], trials[i, j] = trials[i, j], points[i, j]
    for i in range(len(costs)):
        gains[i] = gains[i] / most if most else 0.0
    return gains


@_kernel
def adapt(memory: Array, credit: Array, settings: Array, gains: Array) -> None:
    """Remembers the F and Cr that gained, and credits plain and rotated trials with their gains.

    `credit` is (2, 2): for each kind, fading sums of its gains and of its trials.
    """
    kept = 1 - min(0.5, len(gains) / 600)
    for kind in range(2):
        count = weight = f = f_square = cr = 0.0
        for i in range(len(gains)):
            if settings[i, ROTATED] == kind:
                count += 1
                weight += gains[i]
                f += gains[i] * settings[i, F]
                f_square += gains[i] * settings[i, F] * settings[i, F]
                cr += gains[i] * settings[i, CR]
        credit[kind, 0] = kept * credit[kind, 0] + weight
        credit[kind, 1] = kept * credit[kind, 1] + count
        if f > 0:
            for slot in range(memory.shape[1] - 1):
                memory[kind, slot, F] = memory[kind, slot + 1, F]
                memory[kind, slot, CR] = memory[kind, slot + 1, CR]
            memory[kind, -1, F], memory[kind, -1, CR] = f_square / f, cr / weight
