"""The rules for a space in which every parameter is pinned."""

import math

import numpy as np

from tobyqa.arrays import Array
from tobyqa.outliers import credible
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal, Rules
from tobyqa.rules.history import History


class Pinned(Rules):
    """There is one point, so all that is left to find is a line in time."""

    converged = True

    def __init__(self, domain: Domain, rng: np.random.Generator) -> None:
        super().__init__(domain, rng)
        self.design_size = 0
        self._history = History(0)

    def propose(self, pending: Array) -> Proposal:
        return Proposal(self.domain.start, "design")

    def observe(self, observation: Observation) -> None:
        self._history.append(observation)

    def estimate(self) -> Estimate:
        ages = self._history.times - self._history.times.max()
        kept = credible(self._history.values, gap=1e3)
        times, values = ages[kept], self._history.values[kept]
        drift, error = 0.0, np.inf
        if np.ptp(times) > 0:
            lags = times - times.mean()
            drift = float(lags @ (values - values.mean()) / (lags @ lags))
            if len(times) > 2:
                misfit = math.hypot(*(values - values.mean() - drift * lags))
                error = misfit / math.sqrt((len(times) - 2) * (lags @ lags))
        value = float(np.mean(values - drift * times))
        return Estimate(self.domain.start, value, drift, error, drift * ages)
