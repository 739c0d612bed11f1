"""The rules for a space in which every parameter is pinned."""

import math
from dataclasses import dataclass

import numpy as np

from tobyqa.arrays import Array
from tobyqa.outliers import credible
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal, Rules


@dataclass(frozen=True)
class Line:
    """A least-squares line in time. It is the model too, since there is but one point."""

    value: float  # at age 0
    value_error: float = math.inf
    slope: float = 0.0
    slope_error: float = math.inf

    def predict(self, points: Array) -> tuple[Array, Array]:
        return np.full(len(points), self.value), np.full(len(points), self.value_error)

    def compare(self, points: Array, reference: Array) -> tuple[Array, Array]:
        return np.zeros(len(points)), np.zeros(len(points))


class Pinned(Rules):
    """There is one point, so all that is left to find is a line in time."""

    converged = True
    takes_constraints = True

    def __init__(self, domain: Domain, rng: np.random.Generator) -> None:
        super().__init__(domain, rng)
        self.design_size = 0
        self._observations: list[Observation] = []

    def propose(self, pending: Array) -> Proposal:
        return Proposal(self.domain.start, "design")

    def observe(self, observation: Observation) -> None:
        self._observations.append(observation)

    def estimate(self) -> Estimate:
        seen = self._observations
        ages = np.array([o.time for o in seen])
        ages -= ages.max()
        values = np.array([math.nan if o.error or not o.eligible else o.value for o in seen])
        kept = credible(values, gap=1e3)
        line = _fit(ages[kept], values[kept])
        feasible = all(
            _is_met(ages, np.array([o.constraints.get(name, math.nan) for o in seen]))
            for name in {name for o in seen for name in o.constraints}
        )
        drift = line.slope, line.slope_error, line.slope * ages
        return Estimate(self.domain.start, line.value, *drift, line.value_error, feasible, line)


def _is_met(ages: Array, measured: Array) -> bool:
    finite = np.isfinite(measured)
    if not finite.any() or np.isposinf(measured).any():
        return bool(np.isneginf(measured).any() and not np.isposinf(measured).any())
    return _fit(ages[finite], measured[finite]).value <= 0


def _fit(ages: Array, values: Array) -> Line:
    lags, count = ages - ages.mean(), len(ages)
    spread = float(lags @ lags) if np.ptp(ages) > 0 else 0.0
    slope = float(lags @ (values - values.mean())) / spread if spread else 0.0
    value, freedom = float(np.mean(values - slope * ages)), count - 1 - bool(spread)
    if freedom < 1:
        return Line(value, slope=slope)
    noise = math.hypot(*(values - value - slope * ages)) / math.sqrt(freedom)
    if not spread:
        return Line(value, noise / math.sqrt(count))
    error = noise * math.sqrt(1 / count + ages.mean() ** 2 / spread)
    return Line(value, error, slope, noise / math.sqrt(spread))
