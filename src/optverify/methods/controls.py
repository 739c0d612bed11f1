"""Methods with no model of the objective."""

import numpy as np

from optverify.methods.base import Method
from tobyqa.arrays import Array


class RandomSearch(Method):
    """Recommends its best observed trial."""

    def ask(self, time: float) -> Array:
        return self.random_point()


class DetrendedRandomSearch(RandomSearch):
    """Recommends random search's best trial after a straight line in time is removed."""

    def recommend(self) -> Array:
        losses, times = np.array(self.losses), np.array(self.times)
        finite = np.isfinite(losses)
        if np.ptp(times[finite]) == 0:
            return super().recommend()
        return self.best_by(losses - np.polyfit(times[finite], losses[finite], 1)[0] * times)


class NeverMove(RandomSearch):
    """Recommends the start. Its trials are random search's, ignored, so they cost nothing."""

    def recommend(self) -> Array:
        return self.start


class Centre(RandomSearch):
    """No tuning at all: recommends the middle of the space."""

    def recommend(self) -> Array:
        return np.full(len(self.start), 0.5)
