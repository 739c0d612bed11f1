"""Optuna's samplers as people use them: the answer is the study's best trial."""

import warnings
from typing import ClassVar

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from optverify.methods.base import Method
from optverify.methods.cube import Cube
from tobyqa.arrays import Array


class OptunaSearch(Method):
    takes_space = True
    sampler: ClassVar[type]

    def __init__(
        self, start: Array, budget: int, seed: int, space: Cube | None = None, initial: int = 10
    ) -> None:
        super().__init__(start, budget, seed)
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.initial = initial
        self.options = space.option_counts if space else [0] * len(start)
        self.space: dict[str, BaseDistribution] = {
            f"x{axis}": CategoricalDistribution(range(count)) if count else FloatDistribution(0, 1)
            for axis, count in enumerate(self.options)
        }
        with warnings.catch_warnings(action="ignore"):  # some samplers are marked experimental
            sampler = self.sampler(seed=seed, n_startup_trials=initial)
        self.study = optuna.create_study(sampler=sampler)

    def ask(self, time: float) -> Array:
        if len(self.points) < self.initial:
            units = zip(self.space, self.random_point().tolist(), self.options, strict=True)
            self.study.enqueue_trial({name: int(u * n) if n else u for name, u, n in units})
        self.trial = self.study.ask(self.space)
        values = zip(map(self.trial.params.__getitem__, self.space), self.options, strict=True)
        return np.array([(value + 0.5) / n if n else value for value, n in values])

    def tell(self, point: Array, time: float, loss: float) -> None:
        super().tell(point, time, loss)
        # Optuna forgets a trial marked as failed, but steers away from an infinite one.
        self.study.tell(self.trial, np.inf if np.isnan(loss) else loss)


class OptunaGP(OptunaSearch):
    sampler = optuna.samplers.GPSampler


class OptunaTPE(OptunaSearch):
    sampler = optuna.samplers.TPESampler


class Frozen(OptunaGP):
    """What a careful engineer does about drift: validate every trial on the same data."""

    view = "first"


class Hindsight(OptunaGP):
    """A reference and no rival: each trial is trained at eight moments across the search."""

    view = "all"
