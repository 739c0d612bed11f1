"""Jumps in level and outliers, which no Gaussian term should have to explain.

Each is a random effect along one pattern over the observations. It is let in only if the data
call for it loudly, and then with the variance that maximises the restricted likelihood.
"""

from typing import NamedTuple

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Mask


class Events(NamedTuple):
    inverse: Array  # of the saddle-point matrix with the events' covariance added
    jumps: Array  # a column for each, scaled by its standard deviation
    outliers: Array  # per observation, the variance added; 0 for most
    scores: Array  # per observation, how far it lies from what the others predict


def absorb(inverse: Array, residuals: Array, jumps: Array, may_be_low: Mask) -> Events:
    """Add the loudest event, by a rank-one update, until none is left.

    `jumps` has a column for each possible jump, which is one before it and zero after. A value
    that is surprisingly good is what we are looking for, so it is an outlier only if `may_be_low`.
    """
    count, options = jumps.shape
    patterns = np.hstack([jumps, np.eye(count)])
    solved = inverse[:, :count] @ patterns
    variances = np.zeros(options + count)
    rounding = 1e-9 * (1 + inverse.diagonal()[:count].max())
    # The more places a jump could be at, the louder one of them is by chance.
    jump_score = np.sqrt(c.JUMP_SCORE**2 + 3 * np.log(max(count / c.SHORT_RUN, 1)))
    for left in range(count // 4, -1, -1):
        evidence = residuals @ solved[:count]
        information = (patterns * solved[:count]).sum(axis=0)
        scores = evidence / np.sqrt(np.where(information > rounding, information, np.inf))
        own = scores[options:]
        more_jumps = np.count_nonzero(variances[:options]) < c.MOST_JUMPS
        loudness = np.concatenate(
            [
                np.abs(scores[:options]) / jump_score * more_jumps,
                np.where(may_be_low, np.abs(own), own) / c.OUTLIER_SCORE,
            ]
        )
        event = int((loudness * (variances == 0)).round(9).argmax())
        if loudness[event] <= 1 or variances[event] or not left:
            break
        variances[event] = (scores[event] ** 2 - 1) / information[event]
        direction = solved[:, event] / np.sqrt(1 / variances[event] + information[event])
        inverse = inverse - direction[:, None] * direction
        solved = solved - direction[:, None] * (direction[:count] @ patterns)
    jumped = np.flatnonzero(variances[:options])
    return Events(inverse, jumps[:, jumped] * np.sqrt(variances[jumped]), variances[options:], own)
