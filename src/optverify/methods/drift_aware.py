"""TOBYQA's rule sets and their ablations, through the public ask/tell interface."""

from typing import Any, ClassVar

import numpy as np

import tobyqa
from optverify.methods.base import Method
from optverify.methods.variants import NoTime, RatioAsWritten
from tobyqa.arrays import Array


class Tobyqa(Method):
    rules: ClassVar[Any] = "adaptive"

    def __init__(self, start: Array, budget: int, seed: int, **settings: Any) -> None:
        super().__init__(start, budget, seed)
        self.names = [f"x{axis}" for axis in range(len(start))]
        self.optimizer = tobyqa.Optimizer(
            {name: tobyqa.Float(0.0, 1.0) for name in self.names},
            budget=budget,
            seed=seed,
            start=dict(zip(self.names, start.tolist(), strict=True)),
            rules=self.rules,
            **settings,
        )

    def ask(self, time: float) -> Array:
        self.trial = self.optimizer.ask()
        return self._point(self.trial.params)

    def tell(self, point: Array, time: float, loss: float) -> None:
        super().tell(point, time, loss)
        self.optimizer.tell(self.trial, loss, time=time)

    def recommend(self) -> Array:
        return self._point(self.optimizer.recommend())

    def _point(self, parameters: dict[str, Any]) -> Array:
        return np.array([parameters[name] for name in self.names])


class TobyqaTrustRegion(Tobyqa):
    rules = "trust-region"


class TobyqaNoTime(Tobyqa):
    rules = NoTime


class TobyqaRatioAsWritten(Tobyqa):
    rules = RatioAsWritten
