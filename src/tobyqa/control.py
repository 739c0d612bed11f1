"""A control is one fixed configuration, measured on the same data as each trial."""

import math
from array import array
from dataclasses import dataclass, replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.base import Estimate, Model
from tobyqa.trial import LARGEST_VALUE


class Control:
    """Its change since its first value is taken for drift, so the rules never see that part."""

    def __init__(self) -> None:
        self._first, self._latest = math.nan, 0.0
        self._changes = bytearray()  # as doubles, for the results from the first value on

    def change(self, value: float | None) -> float:
        """For the next result. If it has no control, or a failed one, the latest stands in."""
        if value is not None and abs(value) < LARGEST_VALUE:
            self._first = self._first if self._changes else value
            self._latest = value - self._first
        if not math.isnan(self._first):
            self._changes += array("d", [self._latest])
        return self._latest

    def put_back(self, estimate: Estimate, times: Array) -> Estimate:
        """`times` and the estimate's offsets are those of every result."""
        if not self._changes:
            return estimate
        changes = np.frombuffer(bytes(self._changes))
        changes = np.pad(changes, (len(times) - len(changes), 0))
        now = float(changes[np.flatnonzero(times == times.max())[-1]])
        lags, slope, error = times - times.mean(), 0.0, 0.0
        if lags.any():
            slope = lags @ changes / (lags @ lags)
            error = np.std(changes - slope * lags) / np.linalg.norm(lags)
        return replace(
            estimate,
            value=estimate.value + now,
            drift=estimate.drift + slope,
            drift_error=math.hypot(estimate.drift_error, error),
            offsets=estimate.offsets + changes - now,
            model=estimate.model and Raised(estimate.model, now),
        )


@dataclass(frozen=True)
class Raised:
    model: Model
    level: float

    def predict(self, points: Array) -> tuple[Array, Array]:
        values, errors = self.model.predict(points)
        return values + self.level, errors

    def compare(self, points: Array, reference: Array) -> tuple[Array, Array]:
        return self.model.compare(points, reference)
