"""One instance of the benchmark, as a solver sees it."""

import math
import zlib
from typing import NamedTuple

import numpy as np

from optverify.studies.paper_suite.channels import CHANNELS, NOISE
from optverify.studies.paper_suite.problems import PROBLEMS
from tobyqa.arrays import Array


class Instance(NamedTuple):
    problem: str
    channel: str
    n: int
    seed: int


class BudgetSpentError(Exception):
    """Stops a solver that asks for more evaluations than it was given."""


class Oracle:
    """The drifting, noisy objective. Every solver meets the same noise at the same time.

    A solver may call it and read `start`, `budget`, `noise` and `seed`. The rest is for scoring.
    """

    def __init__(self, instance: Instance, budget: int) -> None:
        problem = PROBLEMS[instance.problem]
        self._objective = problem.formula(instance.n)
        self._channel = CHANNELS[instance.channel]
        self._start = problem.start(instance.n)
        self._scale = max(abs(self.truth(self._start)), 1.0)
        self.budget = budget
        self.noise = NOISE * self._scale
        self.seed = zlib.crc32(repr(tuple(instance)).encode())
        # A stream apart from the one that a solver would make of the same seed.
        draws = np.random.default_rng([self.seed, 1]).standard_normal(budget)
        self._errors = (self.noise * draws).tolist()
        self.truths: list[float] = []
        self.best_seen = self._start  # where the least value was observed
        self._least_seen = math.inf

    @property
    def start(self) -> Array:
        return self._start.copy()

    def truth(self, x: Array) -> float:
        """The value without drift or noise; infinite where the formula breaks down."""
        value = float(self._objective(x))
        return value if math.isfinite(value) else math.inf

    def __call__(self, x: Array) -> float:
        t = len(self.truths)
        if t == self.budget:
            raise BudgetSpentError
        value = self.truth(x)
        self.truths.append(value)
        seen: float = self._channel(value, t, self._scale, x - self._start) + self._errors[t]
        if seen < self._least_seen:
            self.best_seen, self._least_seen = x.copy(), seen
        return seen
