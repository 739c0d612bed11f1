"""A local descent from the best point, by L-BFGS-B on finite differences."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from qmamba.evolution.progress import Progress
from qmamba.problems import BOUND

Array = NDArray[np.float64]

_MOST_SHARE, _MOST_GRADIENTS = 0.4, 150
_FORWARD_STEP, _CENTRAL_STEP = 2e-8, 2e-6  # in the box's units
_FIRST_MOVE = 0.1
_POINTS_AT_ONCE = 512


class _Finished(Exception):
    pass


def reserve(maxfev: int, dimension: int) -> int:
    """The evaluations to keep for the polish. 0, if they would buy only a few gradients."""
    count = min(int(_MOST_SHARE * maxfev), _MOST_GRADIENTS * (dimension + 1))
    return count if count >= 5 * (dimension + 1) else 0


def descend(progress: Progress) -> None:
    """Spends at most what is left of the budget. `progress` keeps whatever is better."""
    # Forward differences cost half as much, and central ones go on where those are too coarse.
    for central in False, True:
        with suppress(_Finished):
            _quasi_newton(progress, central)


def _quasi_newton(progress: Progress, central: bool) -> None:
    start, first_cost, unit = progress.best_point, progress.best_cost, 0.0

    def scaled(point: Array) -> tuple[float, Array]:
        nonlocal unit
        cost, slopes = _cost_and_slopes(progress, point, central)
        # The first gradient sets the unit, so that the costs' own does not matter.
        unit = unit or float(np.abs(slopes).max()) / _FIRST_MOVE
        if not 0 < unit < np.inf:
            raise _Finished
        with np.errstate(over="ignore"):
            rise, slopes = (cost - first_cost) / unit, slopes / unit
        if rise < 1e30 and np.abs(slopes).max() < 1e30:
            return rise, slopes
        return _FIRST_MOVE**2, np.zeros_like(point)  # a failure: uphill, so the search backs off

    optimize.minimize(
        scaled,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(-BOUND, BOUND),
        options={"ftol": 0, "gtol": 0, "maxcor": 30, "maxls": 10},
    )


def _cost_and_slopes(progress: Progress, point: Array, central: bool) -> tuple[float, Array]:
    """A slope that a failure hides is taken as 0."""
    dimension = len(point)
    if progress.left < 1 + dimension * (1 + central) or not np.isfinite(point).all():
        raise _Finished
    point = point.clip(-BOUND, BOUND)
    inwards = np.copysign(_CENTRAL_STEP if central else _FORWARD_STEP, -point)
    near = point + inwards
    far = (point - inwards).clip(-BOUND, BOUND) if central else point
    costs = _moved(progress, point, np.concatenate([near, far if central else [], point[:1]]))
    with np.errstate(invalid="ignore", over="ignore"):
        slopes = (costs[:dimension] - (costs[dimension:-1] if central else costs[-1])) / (
            near - far
        )
    return float(costs[-1]), np.where(np.isfinite(slopes), slopes, 0.0)


def _moved(progress: Progress, point: Array, values: Array) -> Array:
    """The cost with each value in turn in place of one coordinate, going round and round."""
    costs = []
    for first in range(0, len(values), _POINTS_AT_ONCE):
        part = values[first : first + _POINTS_AT_ONCE]
        points, rows = point[None].repeat(len(part), axis=0), np.arange(len(part))
        points[rows, (first + rows) % len(point)] = part
        costs.append(progress.evaluate(points).costs)
    return np.concatenate(costs)
