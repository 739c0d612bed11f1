"""A control that follows the clock and sees nothing else."""

import numpy as np

from qmamba.online.linear import LinearPolicy
from qmamba.online.policy_gradient import Trainer, whole_returns
from qmamba.scaling import States

KNOTS = 6
TIME_LEFT = 3  # its place in the state


class Schedule(LinearPolicy):
    """Piecewise linear, with its knots closer together early, where Perf is decided."""

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm, KNOTS)

    def inputs(self, states: States, memory: None) -> tuple[States, None]:
        """Each knot's weight."""
        place = (KNOTS - 1) * np.sqrt(1 - states[..., TIME_LEFT, None])
        return np.maximum(1 - np.abs(place - np.arange(KNOTS, dtype=np.float32)), 0), None


train_schedule = Trainer(Schedule, whole_returns, learning_rate=0.04, persistence=0.5)
