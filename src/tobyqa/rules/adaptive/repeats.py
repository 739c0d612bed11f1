"""What evaluating a point again says about noise and drift, whatever the objective's shape."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tobyqa.rules.adaptive import constants as c


class Pair(NamedTuple):
    """Two visits to one point."""

    first: int  # index in the record
    second: int
    lag: float
    change: float
    rounding: float  # of the change


@dataclass(frozen=True)
class Repeats:
    pairs: tuple[Pair, ...] = ()  # the latest
    longest: Pair | None = None  # of all, by lag
    on_a_line: bool = True  # whether one line in time has explained every pair
    quick: tuple[Pair, ...] = ()  # the latest of visits too close together for much drift

    def extended(self, pair: Pair) -> "Repeats":
        longest = max(self.longest or pair, pair, key=lambda each: abs(each.lag))
        other = (self.longest or pair) if longest is pair else pair
        expected = longest.change * (other.lag / longest.lag) if longest.lag else 0.0
        agrees = abs(other.change - expected) <= other.rounding + longest.rounding
        pairs = (*self.pairs, pair)[-c.REPEATS_KEPT :]
        return Repeats(pairs, longest, self.on_a_line and agrees, self.quick)

    def with_quick(self, pair: Pair) -> "Repeats":
        return replace(self, quick=(*self.quick, pair)[-c.QUICK_KEPT :])

    def noise(self, slope: float) -> float:
        """The standard deviation of one value by the quick pairs, given the drift's slope."""
        changes = [pair.change - slope * pair.lag for pair in self.quick]
        if len(changes) >= c.REPEATS_KEPT:  # enough for a median, which outliers do not move
            return float(np.median(np.abs(changes)) / 0.954)
        return float(np.hypot.reduce(changes, initial=0.0) / np.sqrt(2 * len(changes) or 1))

    @property
    def exact(self) -> bool:
        """Whether there is no noise, and no drift but a line, whose slope is then `slope`."""
        return self.on_a_line and len(self.pairs) > 1

    @property
    def noisy(self) -> bool:
        """Whether they have been seen to scatter. Too few are neither this nor exact."""
        return bool(self.freedom) and not self.exact

    @property
    def slope(self) -> float:
        return self.longest.change / self.longest.lag if self.longest and self.longest.lag else 0.0

    @property
    def slope_error(self) -> float:
        longest = self.longest
        return longest.rounding / abs(longest.lag) if longest and longest.lag else np.inf

    @cached_property
    def freedom(self) -> int:
        return len(self.pairs) - any(pair.lag for pair in self.pairs)

    @cached_property
    def scatter(self) -> float:
        """The standard deviation of a value about a line in time; 0 if there is no freedom."""
        if not self.freedom:
            return 0.0
        lags, changes = np.array([(pair.lag, pair.change) for pair in self.pairs]).T
        if lags.any():
            lags = lags / np.abs(lags).max()
            changes = changes - lags * (lags @ changes) / (lags @ lags)
        return float(np.hypot.reduce(changes, initial=0.0) / np.sqrt(2 * self.freedom))


def most_variance(deviation: float, freedom: int, unit: float) -> float:
    """A generous upper confidence bound on (deviation / unit)²."""
    if not freedom or deviation > 1e50 * unit:
        return np.inf
    return float(2 * (deviation / unit) ** 2 * 10 ** (3 / freedom))
