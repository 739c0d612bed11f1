"""Every observation of the local phase, with how far the drift had gone at each."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tobyqa.arrays import Array
from tobyqa.outliers import credible
from tobyqa.rules.base import Observation
from tobyqa.rules.history import History, key

Indices = NDArray[np.intp]

HUGE_GAP = 1e3  # see outliers.credible
REPEATS_KEPT = 8


@dataclass(frozen=True, eq=False)
class Sample:
    """Some finite observations, ready to be fitted."""

    members: Indices
    points: Array
    sites: Indices  # equal where the points are equal
    ages: Array  # in ticks before `now`
    values: Array  # less `base` and a line in time of slope `drift`, which keeps their digits
    heights: Array  # above the lowest, once the drift known so far is taken out
    now: float
    tick: float
    base: float
    drift: float
    rounding: float  # of the lowest value

    def plain(self, value: Array | float, time: Array | float) -> Array:
        """The inverse of what was done to `values`."""
        return np.asarray(value + self.base + self.drift * (time - self.now))


class Record:
    def __init__(self, dimension: int) -> None:
        self.history = History(dimension)
        self._first_visits: dict[bytes, int] = {}
        self._sites = np.empty(64, dtype=np.intp)
        self._levels = np.empty(64)  # the drift's sum so far; NaN until a fit has held the point
        self._repeats: deque[tuple[float, float]] = deque(maxlen=REPEATS_KEPT)  # lag, change
        self._earliest, self._latest = np.inf, -np.inf
        self._trend: tuple[float, float, float] | None = None  # a time, its level, and the slope

    def __len__(self) -> int:
        return len(self.history)

    def add(self, observation: Observation) -> int:
        """Returns the observation's index."""
        history = self.history
        index = history.append(observation)
        if index == len(self._sites):
            self._sites, self._levels = np.tile(self._sites, 2), np.tile(self._levels, 2)
        site = self._sites[index] = self._first_visits.setdefault(key(observation.point), index)
        self._levels[index] = np.nan
        self._earliest = min(self._earliest, observation.time)
        self._latest = max(self._latest, observation.time)
        change = observation.value - history.values[site]
        if site != index and not np.isnan(change):
            self._repeats.append((observation.time - history.times[site], change))
        return index

    def visited(self, point: Array) -> bool:
        return key(point) in self._first_visits

    def scatter(self, unit: float) -> tuple[float, int]:
        """The variance of a value about a line in time, from repeats alone, and its freedom."""
        lags, changes = np.array(self._repeats).reshape(-1, 2).T
        if not lags.size:
            return 0.0, 0
        if lags.any():
            lags = lags / np.abs(lags).max()
            changes = changes - lags * (lags @ changes) / (lags @ lags)
        freedom = len(lags) - int(lags.any())
        return float(((changes / unit) ** 2).sum()) / 2 / max(freedom, 1), freedom

    def sample(self, members: Indices, unit: float = 0.0) -> Sample:
        """Leaves out huge values: those far above the rest, and also far above `unit`."""
        times, values = self.history.times[members], self.history.values[members]
        time, level, drift = self._trend or (0.0, 0.0, _median_slope(times, values))
        levels = self._levels[members]
        heights = values - np.where(np.isnan(levels), level + drift * (times - time), levels)
        lowest = int(heights.argmin())
        heights -= heights[lowest]
        now = float(times.max())
        base = float(values[lowest] + drift * (now - times[lowest]))
        rounding = float(np.spacing(abs(values[lowest])))
        if heights.max() > HUGE_GAP * unit:
            kept = credible(heights, HUGE_GAP) | (heights <= HUGE_GAP * unit)
            if not kept.all():
                return self.sample(members[kept], unit)
        tick = (self._latest - self._earliest) / max(len(self) - 1, 1) or 1.0
        return Sample(
            members,
            self.history.points[members],
            self._sites[members],
            ages=(now - times) / tick,
            values=values + drift * (now - times) - base,
            heights=heights,
            now=now,
            tick=tick,
            base=base,
            drift=drift,
            rounding=rounding,
        )

    def anchored(self, members: Indices, course: Array) -> Array:
        """Levels for `members`: `course`, one point's value over time, joined to earlier levels."""
        known = self._levels[members] - course
        if not np.isnan(known).all():
            return course + np.nanmean(known)
        time, level, drift = self._trend or (0.0, 0.0, 0.0)
        first = int(self.history.times[members].argmin())
        return course - course[first] + level + drift * (self.history.times[members[first]] - time)

    def adopt(self, members: Indices, levels: Array, drift: float) -> None:
        self._levels[members] = levels
        times = self.history.times[members]
        self._trend = float(times.max()), float(levels[times.argmax()]), drift

    def all_levels(self, members: Indices, levels: Array, drift: float) -> Array:
        """A level for every observation, given new ones for `members`. Changes nothing."""
        times = self.history.times
        known = self._levels[: len(self)].copy()
        known[members] = levels
        bends = known - drift * times
        fitted = np.flatnonzero(~np.isnan(known))
        fitted = fitted[np.argsort(times[fitted], kind="stable")]
        found: Array = np.interp(times, times[fitted], bends[fitted]) + drift * times
        return found


def _median_slope(times: Array, values: Array) -> float:
    """Theil and Sen's line: it moves with affine drift, and a few wild values cannot bend it."""
    kept = credible(values, HUGE_GAP**2)
    times, values = times[kept][-200:], values[kept][-200:]
    lags, changes = np.subtract.outer(times, times), np.subtract.outer(values, values)
    if len(times) < 3 or not lags.any():
        return 0.0
    return float(np.median(changes[lags > 0] / lags[lags > 0]))
