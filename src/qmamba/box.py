"""Between the user's bounds and the cube that the algorithms search."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import Bounds

from qmamba.problems import BOUND

Array = NDArray[np.float64]


class Box:
    """A variable with equal bounds has no coordinate in the cube, unless all are like that."""

    def __init__(self, bounds: ArrayLike | Bounds, x0: ArrayLike | None) -> None:
        self._lows, highs = _checked_bounds(bounds, x0)
        self.is_a_point = bool((self._lows == highs).all())
        self._free = (self._lows < highs) | self.is_a_point
        self._low, self._high = self._lows[self._free], highs[self._free]
        self._middle = self._low / 2 + self._high / 2  # halves, which cannot overflow
        self._half = self._high / 2 - self._low / 2
        self.dimension = len(self._low)
        self.start: Array | None = None  # x0 in the cube
        if x0 is not None:
            self._x0 = _checked_start(x0, self._lows, highs)[self._free]
            offsets = (self._x0 - self._middle) / np.where(self._half > 0, self._half, 1)
            self.start = BOUND * offsets.clip(-1, 1)

    def placed(self, points: Array) -> Array:
        """From the cube to the user's units. Bounds and `x0` are met exactly."""
        share = (points + BOUND) / (2 * BOUND)
        free = self._low * (1 - share) + self._high * share
        np.minimum(np.maximum(free, self._low, out=free), self._high, out=free)
        if self.start is not None:
            np.copyto(free, self._x0, where=points == self.start)
        if self.dimension == len(self._lows):
            return free
        whole = np.tile(self._lows, (*points.shape[:-1], 1))
        whole[..., self._free] = free
        return whole


def _checked_bounds(bounds: ArrayLike | Bounds, x0: ArrayLike | None) -> tuple[Array, Array]:
    if isinstance(bounds, Bounds):
        bounds = np.column_stack([bounds.lb, bounds.ub])
        if len(bounds) == 1 and x0 is not None:  # one pair for all, as SciPy reads it
            bounds = bounds.repeat(np.size(x0), axis=0)
    try:
        pairs = np.array(list(bounds) if isinstance(bounds, zip) else bounds, dtype=float)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(f"bounds must hold a (low, high) pair per variable, not {bounds!r:.80}")
    for number, (low, high) in enumerate(pairs.tolist()):
        if not -np.inf < low <= high < np.inf:
            raise ValueError(f"bounds[{number}] must be finite with low ≤ high, not {low, high}")
    return pairs[:, 0], pairs[:, 1]


def _checked_start(x0: ArrayLike, lows: Array, highs: Array) -> Array:
    start = np.array(x0, dtype=float, ndmin=1)
    if start.shape != lows.shape:
        raise ValueError(f"x0 must have a value for each of {len(lows)} bounds, not {x0!r:.80}")
    inside = start.clip(lows, highs)
    for number in np.flatnonzero(~np.isclose(start, inside, rtol=1e-12, atol=0)):  # but rounding
        raise ValueError(f"x0[{number}] is {start[number]}, outside bounds[{number}]")
    return inside
