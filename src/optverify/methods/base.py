"""What every search method offers."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

import numpy as np

from tobyqa.arrays import Array


class Method(ABC):
    """Proposes points in the unit cube, one at a time, and recommends one.

    It sees only loss and time. Subclasses take their own settings as keywords.
    """

    takes_space: ClassVar[bool] = False  # whether it is given the task's space, as `space`
    # The data that its trials are scored on: each trial's own, the first trial's throughout, or
    # those of the whole search, which no real method could have.
    view: ClassVar[Literal["present", "first", "all"]] = "present"
    takes_control: ClassVar[bool] = False  # whether the centre's loss is measured with each trial

    def __init__(self, start: Array, budget: int, seed: int) -> None:
        self.start = start
        self.budget = budget
        self.seed = seed
        self.points: list[Array] = []
        self.times: list[float] = []
        self.losses: list[float] = []
        self.control = np.nan  # the latest, set before each `tell`

    @abstractmethod
    def ask(self, time: float) -> Array:
        """The point to evaluate at `time`. The first one is `start`."""

    def tell(self, point: Array, time: float, loss: float) -> None:
        """The loss of the point last asked for; NaN if its training failed."""
        self.points.append(point)
        self.times.append(time)
        self.losses.append(loss)

    def recommend(self) -> Array:
        """The answer so far, once a loss is finite. It must not change what is asked later."""
        return self.points[int(np.nanargmin(self.losses))]

    def random_point(self) -> Array:
        """The next trial of this seed's random design, which all methods share."""
        if not self.points:
            return self.start
        return np.random.default_rng([self.seed, len(self.points)]).random(len(self.start))

    def finite_losses(self) -> Array:
        """Losses with each failure set to the worst seen: a huge stand-in would bend a model."""
        losses = np.array(self.losses)
        failed = np.isnan(losses)
        return np.where(failed, 0.0 if failed.all() else losses[~failed].max(), losses)

    def best_by(self, scores: Array) -> Array:
        """Of the trials that did not fail, the one with the least score."""
        return self.points[int(np.where(np.isnan(self.losses), np.inf, scores).argmin())]
