"""What evaluating a point again says about noise and drift, whatever the objective's shape."""

from dataclasses import dataclass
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

    def extended(self, pair: Pair) -> "Repeats":
        longest = max(self.longest or pair, pair, key=lambda each: abs(each.lag))
        other = (self.longest or pair) if longest is pair else pair
        expected = longest.change * (other.lag / longest.lag) if longest.lag else 0.0
        agrees = abs(other.change - expected) <= other.rounding + longest.rounding
        return Repeats((*self.pairs, pair)[-c.REPEATS_KEPT :], longest, self.on_a_line and agrees)

    @property
    def exact(self) -> bool:
        """Whether there is no noise, and no drift but a line, whose slope is then `slope`."""
        return self.on_a_line and len(self.pairs) > 1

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

    def most_variance(self, unit: float) -> float:
        """A generous upper confidence bound on (scatter / unit)²."""
        if not self.freedom or self.scatter > 1e50 * unit:
            return np.inf
        return float(2 * (self.scatter / unit) ** 2 * 10 ** (3 / self.freedom))
