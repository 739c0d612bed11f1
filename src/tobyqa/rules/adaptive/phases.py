"""The default rules: search the whole box first, then refine for as long as the budget lasts."""

from dataclasses import replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive.local import Local
from tobyqa.rules.adaptive.wide import Wide
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal, Rules

WIDE_ALONE = 120  # trials, earlier results included; the wide phase's cost is cubic in them
WIDE_FIRST = 60  # its part of a longer run


class Adaptive(Rules):
    """Without a full box there is nothing to search widely, and the local phase works alone."""

    def __init__(self, domain: Domain, rng: np.random.Generator) -> None:
        super().__init__(domain, rng)
        self._planned = domain.budget
        self._observations: list[Observation] = []
        wide_budget = domain.budget if domain.budget <= WIDE_ALONE else WIDE_FIRST
        self.phase: Rules = (
            Wide(replace(domain, budget=wide_budget), rng) if domain.bounded else Local(domain, rng)
        )
        self.design_size = self.phase.design_size

    def propose(self, pending: Array) -> Proposal:
        return self.phase.propose(pending)

    def observe(self, observation: Observation) -> None:
        self.phase.observe(observation)
        if isinstance(self.phase, Wide):
            self._observations.append(observation)
            self._planned += observation.proposal is None
            if len(self._observations) > (WIDE_FIRST if self._planned > WIDE_ALONE else WIDE_ALONE):
                self._hand_over()

    def estimate(self) -> Estimate:
        return self.phase.estimate()

    def _hand_over(self) -> None:
        self.phase = Local(self.domain, self.rng)
        for observation in self._observations:
            self.phase.observe(observation)
        self._observations = []
