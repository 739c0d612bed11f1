"""Every observation of a run, as both phases see it."""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.repeats import Pair, Repeats
from tobyqa.rules.base import Observation
from tobyqa.rules.history import History, key

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

SITE, LEADER, ELIGIBLE = range(3)


class Record:
    """Only ever appended to. A site is a point, known by the index of its first visit."""

    def __init__(self, dimension: int) -> None:
        self.history = History(dimension)
        self.repeats = Repeats()
        self.constraints: dict[str, dict[int, float]] = {}  # the known values, by index
        self.constraint_repeats: dict[str, Repeats] = {}
        self.is_plain = True  # no constraints, and nothing inferred or outside the space
        self.earliest, self.latest = np.inf, -np.inf
        self._fields, self._errors = np.empty((64, 3), np.intp), np.empty(64)
        self._visits: dict[bytes, tuple[int, int, int]] = {}  # site; first and last measured

    def __len__(self) -> int:
        return len(self.history)

    @property
    def sites(self) -> Indices:
        return self._fields[: len(self), SITE]

    @property
    def leaders(self) -> Indices:
        """The first of each observation's replicates, which are visits in quick succession."""
        return self._fields[: len(self), LEADER]

    @property
    def errors(self) -> Array:
        return self._errors[: len(self)]

    @property
    def eligible(self) -> Mask:
        return self._fields[: len(self), ELIGIBLE] > 0

    def add(self, observation: Observation) -> int:
        """Returns the observation's index."""
        index, time = self.history.append(observation), observation.time
        if index == len(self._fields):
            self._fields, self._errors = np.tile(self._fields, (2, 1)), np.tile(self._errors, 2)
        if self.earliest == self.latest != time:  # repeats at one time say nothing of drift
            self.repeats, self.constraint_repeats = Repeats(), {}
        self.earliest, self.latest = min(self.earliest, time), max(self.latest, time)
        for name, value in observation.constraints.items():
            known = self.constraints.setdefault(name, {})
            if not np.isnan(value):
                known[index] = value
        self.is_plain &= observation.eligible and not observation.error and not self.constraints

        place, leader = key(observation.point), index
        site, first, last = self._visits.get(place, (index, -1, -1))
        if not np.isnan(observation.value) and not observation.error and observation.eligible:
            if last >= 0 and index - last <= 2 * self.most_replicates:
                quick = self._pair(last, index, self.history.values)
                self.repeats = self.repeats.with_quick(quick)
            if last >= 0 and index - last <= 2 * (self.most_replicates - 1):
                leader = self._fields[last, LEADER]
            elif first >= 0:
                self._add_pairs(first, index)
            first, last = (index if first < 0 else first), index
        self._visits[place] = site, first, last
        self._fields[index] = site, leader, observation.eligible
        self._errors[index] = observation.error
        return index

    @property
    def most_replicates(self) -> int:
        """While the wide phase has room for them, new points teach more than replicates."""
        return max((len(self) - c.LEAST_ROWS) // c.REPLICATE_EVERY, 1)

    @property
    def tick(self) -> float:
        """The mean time from one observation to the next."""
        return (self.latest - self.earliest) / max(len(self) - 1, 1)

    def visited(self, point: Array) -> bool:
        return key(point) in self._visits

    def site(self, point: Array) -> int:
        """−1 if it has not been visited."""
        return self._visits.get(key(point), (-1,))[0]

    def ranks(self, times: Array) -> Array:
        """How many observations come before each time. Equal times share a rank."""
        ordered = np.sort(self.history.times, kind="stable")
        return (ordered.searchsorted(times) + ordered.searchsorted(times, side="right")) / 2

    def exact_best(self) -> int:
        """The index of the best trial of a plain record, if `repeats.exact`."""
        return int(np.nanargmin(self.history.values - self.repeats.slope * self.history.times))

    def exact_value(self, index: int) -> tuple[float, float]:
        """What a trial would give now if `repeats.exact`, and the rounding in that."""
        value, age = self.history.values[index], self.latest - self.history.times[index]
        error = c.ROUNDING * abs(value) + (self.repeats.slope_error * age if age else 0.0)
        return float(value + self.repeats.slope * age), float(error)

    def snapshot(self) -> "Record":
        """A view that later observations do not lengthen."""
        frozen = copy(self)
        frozen.history = copy(self.history)
        frozen.constraints, frozen.constraint_repeats = {}, {}
        return frozen

    def _add_pairs(self, first: int, second: int) -> None:
        pair = self._pair(first, second, self.history.values)
        if not pair.lag and self.latest > self.earliest:
            return
        self.repeats = self.repeats.extended(pair)
        for name, known in self.constraints.items():
            if np.isfinite([known.get(first, np.nan), known.get(second, np.nan)]).all():
                repeats = self.constraint_repeats.get(name, Repeats())
                self.constraint_repeats[name] = repeats.extended(self._pair(first, second, known))

    def _pair(self, first: int, second: int, values: Array | dict[int, float]) -> Pair:
        before, after = float(values[first]), float(values[second])
        lag = float(self.history.times[second] - self.history.times[first])
        drifted = abs(after - before) * (self.latest - self.earliest) / (abs(lag) or 1.0)
        rounding = c.ROUNDING * (abs(before) + abs(after) + drifted) + 1e-300
        return Pair(first, second, lag, after - before, float(rounding))
