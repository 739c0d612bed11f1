"""Time as the wide phase uses it, free of its units and origin."""

from dataclasses import dataclass

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c


class Timeline:
    """The times of some observations, with their `ranks` among all `total` of the run.

    The line in time follows the clock. All other drift follows the order of the times, so that
    one long pause does not make the rest look simultaneous. Equal times share their drift.
    Without ranks the drift is taken as known, and none is fitted.
    """

    def __init__(self, times: Array, ranks: Array | None, total: int) -> None:
        self.times, self.total = times, total
        self.order = np.argsort(times, kind="stable")
        ordered = times[self.order]
        self.now = ordered[-1]
        self.span = 0.0 if ranks is None else ordered[-1] - ordered[0]
        self.ages = np.zeros(len(times)) if ranks is None else ranks.max() - ranks
        self.effects = np.ones((len(times), 2 if self.span else 1))
        if self.span:
            self.effects[:, 1] = (times - self.now) / self.span
        self._memory = max(c.MEMORY, c.MEMORY_SHARE * total)
        self.wander = np.exp(-np.abs(self.ages[:, None] - self.ages) / self._memory)
        # A jump needs two observations on each side: one alone may be just a good or a bad point.
        firsts = ordered[2:-1][(ordered[2:-1] > ordered[1:-2]) & (self.span > 0)]
        self.jumps = (times[:, None] < firsts).astype(float)

    def ahead(self, trials: int) -> tuple[Array, Array]:
        """So many trials from now: the wander's correlation with the others', and the effects."""
        if not self.span:
            return np.ones(len(self.times)), np.ones(1)
        return np.exp(-(self.ages + trials) / self._memory), np.array([1.0, trials / self.total])


@dataclass(frozen=True)
class Drift:
    """A line in time, plus departures from it at some ordered times."""

    slope: float
    times: Array
    departures: Array

    def departure(self, times: Array) -> Array:
        return np.interp(times, self.times, self.departures)

    def at(self, times: Array) -> Array:
        return self.slope * times + self.departure(times)


def floor_drift(times: Array, values: Array) -> Drift:
    """A first guess: the line under the values that they lie closest to, by the sum of logs.

    Adding βt to the values adds β to its slope, and any share of them may be huge.
    """
    lags = times - times[:, None]
    later = lags > 0
    rises = np.where(later, (values - values[:, None]) / np.where(later, lags, 1.0), np.inf)
    slopes = rises.min(axis=1)[later.any(axis=1)]
    slope = slopes[looseness(values - slopes[:, None] * times).argmin()] if slopes.size else 0.0
    return Drift(float(slope), times[:1], np.zeros(1))


def looseness(corrected: Array) -> Array:
    """Per row, the mean log excess over the least value. Two are skipped: a line can meet them."""
    ordered = np.sort(corrected, axis=-1)
    excess = ordered[..., 2:] - ordered[..., :1]
    return np.asarray(np.log(np.maximum(excess, 1e-300)).mean(axis=-1))
