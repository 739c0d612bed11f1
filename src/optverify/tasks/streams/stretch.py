"""The rows that one seed's search runs through, and the loss of a training at one moment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from optverify.tasks.streams.features import design
from optverify.tasks.streams.learners import Learner
from optverify.tasks.streams.table import Table
from tobyqa.parameters import Float

HISTORY = Float(0.5, 8, log=True)  # the windows that are trained on
LEAST_PROBABILITY = 1e-3  # of any class, even one that the training rows lack


@dataclass(frozen=True)
class Stretch:
    table: Table
    start: int  # the first row of the first window
    window: int
    lags: int
    learner: Learner

    def loss(self, params: dict[str, Any], offset: float, seed: int) -> float:
        """Train on the rows before the moment, `offset` windows on, and score the window after it.

        Numbers get the root mean squared error, classes the cross-entropy.
        """
        moment = self.start + round(offset * self.window)
        end = int(self.table.earlier[moment])
        train = slice(max(0, end - round(params["history"] * self.window)), end)
        test = slice(moment, moment + self.window)
        x, test_x = design(self.table, train, test, self.lags)
        y, test_y = self.table.target[train], self.table.target[test]
        if not self.table.has_classes:
            mean, deviation = y.mean(), y.std() or 1.0
            scaled = self.learner.predict(params, x, (y - mean) / deviation, 0, test_x, seed)
            return float(np.sqrt(np.mean((mean + deviation * scaled - test_y) ** 2)))
        seen, labels = np.unique(y, return_inverse=True)
        chances = np.ones((self.window, 1))
        if len(seen) > 1:
            chances = self.learner.predict(params, x, labels, len(seen), test_x, seed)
        of_truth = (chances * (test_y[:, None] == seen)).sum(axis=1)
        return float(-np.log(of_truth.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)).mean())
