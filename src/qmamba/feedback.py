"""Our own controller: linear in how the search has gone of late. It is no part of the paper.

One generation's state hardly tells a population that has stalled on a slope from one that is too
wide. Running means do, as in the one-fifth success rule.
"""

import numpy as np

from qmamba.online.linear import LinearPolicy
from qmamba.online.policy_gradient import Trainer, whole_returns
from qmamba.scaling import States

SIGNALS = 10
_TINY = 1e-30  # under a logarithm
_LIMIT = 3
# The running means: of the successes, twice, and of the logarithms of the two spreads.
_RATES = np.array([1 / 6, 1 / 30, 1 / 15, 1 / 15], np.float32)
_HEAD_START = np.array([0.25, 0.25, 0, 0], np.float32)


def signals(states: States, means: States | None) -> tuple[States, States]:
    """From one generation's states, numbers of about unit size; and the renewed running means."""
    gap, width, deviation, left, _, to_best, _, _, improved = states.T
    log_gap, log_width = np.log(gap + _TINY), np.log(width + _TINY)
    now = np.stack([improved, improved, log_gap, log_width], axis=1)
    before = now + _HEAD_START if means is None else means
    means = before + _RATES * (now - before)
    found = [
        (means[:, 0] - 0.2) * 5,  # how often the best point has improved, of late
        (means[:, 1] - 0.2) * 8,  # and for longer
        (log_gap - means[:, 2]) * 3 + 1,  # how fast the costs draw together
        (log_width - means[:, 3]) * 6 + 1,  # and the points
        log_width / 3 + 1,
        log_gap / 6 + 1,
        (np.log(to_best + _TINY) - log_width) * 5 + 1,  # high with the best point at the edge
        np.log(deviation + _TINY) - log_gap,  # high with a few members far behind
        (left - 0.5) * 3,
        (left - 0.5) ** 2 * 12 - 1,
    ]
    return np.stack(found, axis=1).clip(-_LIMIT, _LIMIT), means


class Feedback(LinearPolicy):
    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm, SIGNALS)

    def inputs(self, states: States, memory: States | None) -> tuple[States, States | None]:
        inputs = np.empty((*states.shape[:2], SIGNALS), np.float32)
        for generation in range(states.shape[1]):
            inputs[:, generation], memory = signals(states[:, generation], memory)
        return inputs, memory


train_feedback = Trainer(Feedback, whole_returns, learning_rate=0.008, persistence=0.15)
