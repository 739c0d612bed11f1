"""Rare events that no Gaussian term should have to explain: a jump in level, or one bad value.

Each is a random effect along one pattern over the observations. It is let in only if the data
call for it loudly, and then with the variance that maximises the restricted likelihood.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tobyqa.arrays import Array

JUMP_SCORE = 2.7  # standard errors
SPIKE_SCORE = 3.6  # only upwards: a value that is surprisingly good is what we are looking for
MOST_SURPRISES = 6


class Surprises(NamedTuple):
    inverse: Array  # of the saddle-point matrix with the events' covariance added
    patterns: Array  # a column per event, scaled by its standard deviation
    is_jump: NDArray[np.bool_]


def absorb(inverse: Array, residuals: Array, jumps: Array) -> Surprises:
    """Add the loudest event, by a rank-one update, until none is left.

    `jumps` has a column for each possible jump, which is one before it and zero after.
    """
    count, options = jumps.shape
    patterns = np.hstack([jumps, np.eye(count)])
    solved = inverse[:, :count] @ patterns
    chosen: list[int] = []
    deviations = []
    rounding = 1e-9 * (1 + inverse.diagonal()[:count].max())
    for _ in range(min(MOST_SURPRISES, count // 4)):
        evidence = residuals @ solved[:count]
        information = (patterns * solved[:count]).sum(axis=0)
        scores = evidence / np.sqrt(np.where(information > rounding, information, np.inf))
        loudness = np.concatenate(
            [np.abs(scores[:options]) / JUMP_SCORE, scores[options:] / SPIKE_SCORE]
        )
        loudness[chosen] = 0
        event = int(loudness.round(9).argmax())
        if loudness[event] <= 1:
            break
        variance = (scores[event] ** 2 - 1) / information[event]
        direction = solved[:, event] / np.sqrt(1 / variance + information[event])
        inverse = inverse - direction[:, None] * direction
        solved = solved - direction[:, None] * (direction[:count] @ patterns)
        chosen.append(event)
        deviations.append(variance**0.5)
    return Surprises(inverse, patterns[:, chosen] * deviations, np.array(chosen) < options)
