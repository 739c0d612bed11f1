"""How far the drift had gone at each observation, as the local phase's fits have seen it."""

from dataclasses import dataclass

import numpy as np

from tobyqa.arrays import Array
from tobyqa.outliers import credible
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Indices, Record
from tobyqa.rules.base import Estimate


@dataclass(frozen=True, eq=False)
class Sample:
    """Some finite observations, ready to be fitted."""

    members: Indices
    points: Array
    sites: Indices  # equal where the points are equal
    ages: Array  # in ticks before `now`
    values: Array  # less `base` and a line in time of slope `drift`, which keeps their digits
    heights: Array  # above the lowest, once the drift known so far is taken out
    inflation: Array  # of the noise variance: 1, but for outliers
    now: float
    tick: float
    base: float
    drift: float
    rounding: float  # of the lowest value

    def plain(self, value: Array | float, time: Array | float) -> Array:
        """The inverse of what was done to `values`."""
        return np.asarray(value + self.base + self.drift * (time - self.now))


class Levels:
    """Starts from the drift in `before`, if another phase has made the record so far."""

    def __init__(self, record: Record, before: Estimate | None) -> None:
        self.record, self.history = record, record.history
        self._levels = np.array(before.offsets if before else [])  # NaN until a fit has held it
        self.inflation = np.ones(len(self._levels))  # of each value's noise variance, for outliers
        self.has_outliers = False
        # A time, its level, and the slope.
        self._trend = (record.latest, 0.0, before.drift) if before else None

    def make_room(self) -> None:
        """For the record's latest observation."""
        if (count := len(self.record)) > len(self._levels):
            self._levels = np.append(self._levels, np.full(count, np.nan))
            self.inflation = np.append(self.inflation, np.ones(count))

    def corrected(self, members: Indices | None = None) -> Array:
        """Values less the drift known so far."""
        members = np.arange(len(self.record)) if members is None else members
        times, levels = self.history.times[members], self._levels[members]
        time, level, drift = self._known_trend(members)
        guessed = level + drift * (times - time)
        return self.history.values[members] - np.where(np.isnan(levels), guessed, levels)

    def sample(self, members: Indices, unit: float = 0.0) -> Sample:
        """Leaves out huge values: those far above the rest, and also far above `unit`."""
        times, values = self.history.times[members], self.history.values[members]
        drift, heights = self._known_trend(members)[2], self.corrected(members)
        inflation = self.inflation[members]
        lowest = int(np.where(inflation > inflation.min(), np.inf, heights).argmin())
        heights = np.abs(heights - heights[lowest])
        now = float(times.max())
        base = float(values[lowest] + drift * (now - times[lowest]))
        rounding = float(np.spacing(abs(values[lowest])))
        if heights.max() > c.LOCAL_HUGE_GAP * unit:
            kept = credible(heights, c.LOCAL_HUGE_GAP) | (heights <= c.LOCAL_HUGE_GAP * unit)
            if not kept.all():
                return self.sample(members[kept], unit)
        tick = self.record.tick or 1.0
        return Sample(
            members,
            self.history.points[members],
            self.record.sites[members],
            ages=(now - times) / tick,
            values=values + drift * (now - times) - base,
            heights=heights,
            inflation=inflation,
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

    def adopt(self, sample: Sample, levels: Array, drift: float) -> None:
        members = sample.members
        self._levels[members], self.inflation[members] = levels, sample.inflation
        self.has_outliers |= bool((sample.inflation > c.OUTLIER_SCORE**2).any())
        times = self.history.times[members]
        self._trend = float(times.max()), float(levels[times.argmax()]), drift

    def all_levels(self, members: Indices, levels: Array, drift: float) -> Array:
        """A level for every observation, given new ones for `members`. Changes nothing."""
        times = self.history.times
        known = self._levels[: len(self.record)].copy()
        known[members] = levels
        bends = known - drift * times
        fitted = np.flatnonzero(~np.isnan(known))
        fitted = fitted[np.argsort(times[fitted], kind="stable")]
        found: Array = np.interp(times, times[fitted], bends[fitted]) + drift * times
        return found

    def _known_trend(self, members: Indices) -> tuple[float, float, float]:
        history = self.history
        if self._trend:
            return self._trend
        if self.record.repeats.exact:
            return 0.0, 0.0, self.record.repeats.slope
        return 0.0, 0.0, _median_slope(history.times[members], history.values[members])


def _median_slope(times: Array, values: Array) -> float:
    """Theil and Sen's line: it moves with affine drift, and a few wild values cannot bend it."""
    kept = credible(values, c.LOCAL_HUGE_GAP**2)
    times, values = times[kept][-200:], values[kept][-200:]
    lags, changes = np.subtract.outer(times, times), np.subtract.outer(values, values)
    if len(times) < 3 or not lags.any():
        return 0.0
    return float(np.median(changes[lags > 0] / lags[lags > 0]))
