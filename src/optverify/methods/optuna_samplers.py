"""Optuna's samplers as people use them: the answer is the study's best trial."""

import warnings
from typing import ClassVar

import numpy as np
import optuna

from optverify.methods.base import Method
from tobyqa.arrays import Array


class OptunaSearch(Method):
    sampler: ClassVar[type]

    def __init__(self, start: Array, budget: int, seed: int, initial: int = 10) -> None:
        super().__init__(start, budget, seed)
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.initial = initial
        self.space: dict[str, optuna.distributions.BaseDistribution] = {
            f"x{axis}": optuna.distributions.FloatDistribution(0.0, 1.0)
            for axis in range(len(start))
        }
        with warnings.catch_warnings(action="ignore"):  # some samplers are marked experimental
            sampler = self.sampler(seed=seed, n_startup_trials=initial)
        self.study = optuna.create_study(sampler=sampler)

    def ask(self, time: float) -> Array:
        if len(self.points) < self.initial:
            design = self.random_point().tolist()
            self.study.enqueue_trial(dict(zip(self.space, design, strict=True)))
        self.trial = self.study.ask(self.space)
        return np.array([self.trial.params[name] for name in self.space])

    def tell(self, point: Array, time: float, loss: float) -> None:
        super().tell(point, time, loss)
        # Optuna forgets a trial marked as failed, but steers away from an infinite one.
        self.study.tell(self.trial, np.inf if np.isnan(loss) else loss)


class OptunaGP(OptunaSearch):
    sampler = optuna.samplers.GPSampler


class OptunaTPE(OptunaSearch):
    sampler = optuna.samplers.TPESampler
