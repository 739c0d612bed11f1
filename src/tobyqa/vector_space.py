"""The search space of `minimize`: one vector, with or without bounds."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.checks import rounding_slack
from tobyqa.parameters import Float
from tobyqa.space import NamedSpace, Params, Space, check_size

NO_BOUND = 1e19


class VectorSpace(Space):
    """Its one parameter is "x". A coordinate that lacks a bound is measured in units of `scale`."""

    def __init__(self, x0: Array, bounds: Any, scale: Any) -> None:
        self.low, self.high = _bound_arrays(bounds, len(x0))
        self._free = np.flatnonzero(self.low < self.high)
        check_size(len(self._free))
        self.start = self.admit({"x": x0})
        scale = np.asarray(scale, dtype=float)
        if scale.shape not in ((), x0.shape) or not (np.isfinite(scale) & (scale > 0)).all():
            raise ValueError("scale must be one positive number, or one for each entry of x0")

        self.scale = scale

        # Many write 1e20 for "no bound". In so wide a cube, all near x0 would round to one point.
        far = np.maximum(NO_BOUND, np.minimum(np.abs(x0), 1e290) * 1e12)
        has_low, has_high = self.low > -far, self.high < far
        unit = np.where(
            has_low & has_high, self.high.clip(max=far) - self.low.clip(min=-far), scale
        )
        origin = np.where(has_low, self.low, np.where(has_high, self.high - unit, x0))
        self._unit, self._origin = unit[self._free], origin[self._free]
        self.lower = np.where(has_low, 0.0, -np.inf)[self._free]
        self.upper = np.where(has_high, 1.0, np.inf)[self._free]
        self.parameter = tuple(range(len(self._free)))
        self.start_point = self.snap(self.encode(self.start))

    def admit(self, params: Mapping[str, Any]) -> Params:
        x = self.accept(params)["x"]
        for i in np.flatnonzero((x < self.low) | (self.high < x)):
            raise ValueError(
                f"x0[{i}] = {x[i]} is not a finite number in [{self.low[i]}, {self.high[i]}]"
            )
        return {"x": x}

    def accept(self, params: Mapping[str, Any], assume: Mapping[str, Any] | None = None) -> Params:
        x = np.array(params["x"], dtype=float)
        if x.shape != self.low.shape:
            raise ValueError(f"'x' must have {len(self.low)} entries, not {x.size}")
        for i in np.flatnonzero(~np.isfinite(x)):
            raise ValueError(f"x0[{i}] = {x[i]} is not a finite number")
        inside = np.minimum(np.maximum(x, self.low), self.high)
        if (inside != x).any():
            span = np.minimum(self.high - self.low, np.maximum(np.abs(inside), 1.0))
            x = np.where(np.abs(x - inside) <= rounding_slack(inside, span), inside, x)
        return {"x": x}

    def holds(self, params: Params) -> bool:
        return bool(((self.low <= params["x"]) & (params["x"] <= self.high)).all())

    def encode(self, params: Params) -> Array:
        if ((self.low == self.high) & (params["x"] != self.low)).any():
            raise ValueError("a pinned entry has another value")
        point: Array = (params["x"][self._free] - self._origin) / self._unit
        return point

    def decode(self, point: Array) -> Params:
        x = self.low.copy()  # which is the value of every pinned entry
        x[self._free] = self._origin + self._unit * point
        return {"x": np.maximum(np.minimum(x, self.high), self.low)}

    def describe(self) -> dict[str, Any]:
        pairs = np.column_stack([self.low, self.high]).tolist()
        return {"x": [[end if np.isfinite(end) else None for end in pair] for pair in pairs]}

    def box(self, tried: Iterable[Params]) -> tuple[NamedSpace, Array]:
        reached = np.array([params["x"] for params in tried if self.holds(params)])
        low, high = self.low.copy(), self.high.copy()
        for i, bounded in zip(self._free, np.isfinite(self.upper - self.lower), strict=True):
            if not bounded:
                low[i], high[i] = reached[:, i].min(), reached[:, i].max()
                high[i] = max(high[i], np.nextafter(low[i], np.inf))  # or it would be pinned
        axes = NamedSpace({f"x[{i}]": Float(low[i], high[i]) for i in range(len(low))})
        return axes, np.array([self.encode({"x": low}), self.encode({"x": high})])

    def by_axis(self, params: Params) -> Params:
        return {f"x[{i}]": entry for i, entry in enumerate(params["x"].tolist())}

    def dump(self, params: Params) -> dict[str, Any]:
        return {"x": params["x"].tolist()}


def _bound_arrays(bounds: Any, size: int) -> tuple[Array, Array]:
    if bounds is None:
        bounds = [(None, None)] * size
    try:
        if hasattr(bounds, "lb"):  # scipy.optimize.Bounds
            bounds = zip(*(np.broadcast_to(b, size) for b in (bounds.lb, bounds.ub)), strict=True)
        pairs = [(-np.inf if a is None else a, np.inf if b is None else b) for a, b in bounds]
        low, high = np.array(pairs, dtype=float).reshape(size, 2).T
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"bounds must be {size} (low, high) pairs, one for each entry of x0, or a Bounds"
        ) from error
    for i in np.flatnonzero(~(low <= high)):
        raise ValueError(f"bounds[{i}] must have low ≤ high, not ({low[i]}, {high[i]})")
    return low, high
