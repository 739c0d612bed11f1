"""The default rules: search the whole box first, then refine for as long as the budget lasts."""

from dataclasses import replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive.local import Local
from tobyqa.rules.adaptive.wide import Wide
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal, Rules

# In trials, earlier results included. The wide phase copes better with noise and with several
# basins, but it fits every trial, and the local phase gets many more digits from a clean objective.
WIDE_LEAST, WIDE_PER_COORDINATE, WIDE_USUAL = 30, 40, 200
OVERRUN = 1.5  # the wide phase finishes a run that is at most this much longer than its share
CLEAN = 1e-3  # share of the values' variance that is noise


class Adaptive(Rules):
    """Without a full box there is nothing to search widely, and the local phase works alone."""

    def __init__(self, domain: Domain, rng: np.random.Generator) -> None:
        super().__init__(domain, rng)
        self._left = domain.budget
        self._observations: list[Observation] = []
        self._share = min(WIDE_PER_COORDINATE * len(domain.start), WIDE_USUAL)
        self.phase: Rules
        if domain.bounded:
            budget = domain.budget if domain.budget <= OVERRUN * self._share else self._share
            self.phase = Wide(replace(domain, budget=budget), rng)
        else:
            self.phase = Local(domain, rng)
        self.design_size = self.phase.design_size

    def propose(self, pending: Array) -> Proposal:
        self._left -= 1
        return self.phase.propose(pending)

    def observe(self, observation: Observation) -> None:
        self.phase.observe(observation)
        if isinstance(self.phase, Wide):
            self._observations.append(observation)
            if self._is_over(self.phase):
                self._hand_over(self.phase)

    def estimate(self) -> Estimate:
        return self.phase.estimate()

    def _is_over(self, wide: Wide) -> bool:
        count, size = len(self._observations), wide.cube.size
        if count >= self._share:
            return count + max(self._left, 0) > OVERRUN * self._share
        has_time = count >= max(WIDE_LEAST, 4 * size) and self._left >= WIDE_LEAST + 3 * size
        return has_time and wide.noise < CLEAN and not wide.cube.is_option.any()

    def _hand_over(self, wide: Wide) -> None:
        start = wide.estimate().point if np.isfinite(wide.history.values).any() else None
        self.phase = Local(self.domain, self.rng, start)
        for observation in self._observations:
            self.phase.observe(observation)
        self._observations = []
