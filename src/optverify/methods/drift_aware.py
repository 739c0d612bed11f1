"""TOBYQA's rule sets and their ablations, through the public ask/tell interface."""

from typing import Any, ClassVar

import tobyqa
from optverify.methods.base import Method
from optverify.methods.cube import Cube
from optverify.methods.variants import NoTime, RatioAsWritten
from tobyqa.arrays import Array


class Tobyqa(Method):
    takes_space = True
    rules: ClassVar[Any] = "adaptive"

    def __init__(
        self, start: Array, budget: int, seed: int, space: Cube | None = None, **settings: Any
    ) -> None:
        super().__init__(start, budget, seed)
        if space is None or space.is_continuous:  # the cube's own numbers, with no rounding
            space = Cube({f"x{axis}": tobyqa.Float(0.0, 1.0) for axis in range(len(start))})
        self.space = space
        self.optimizer = tobyqa.Optimizer(
            space.parameters,
            budget=budget,
            seed=seed,
            start=space.params(start),
            rules=self.rules,
            **settings,
        )

    def ask(self, time: float) -> Array:
        self.trial = self.optimizer.ask()
        return self.space.point(self.trial.params)

    def tell(self, point: Array, time: float, loss: float) -> None:
        super().tell(point, time, loss)
        control = self.control if self.takes_control else None
        self.optimizer.tell(self.trial, loss, time=time, control=control)

    def recommend(self) -> Array:
        return self.space.point(self.optimizer.recommend())


class TobyqaControl(Tobyqa):
    takes_control = True


class TobyqaTrustRegion(Tobyqa):
    rules = "trust-region"


class TobyqaNoTime(Tobyqa):
    rules = NoTime


class TobyqaRatioAsWritten(Tobyqa):
    rules = RatioAsWritten


class TobyqaTrack(Tobyqa):
    def __init__(self, start: Array, budget: int, seed: int, space: Cube | None = None) -> None:
        super().__init__(start, budget, seed, space, goal="track")
