"""Which rows the wide phase can best do without."""

import numpy as np

from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Indices
from tobyqa.rules.adaptive.wide.fitting import Models


def least_useful(models: Models, ranking: Indices, capacity: int) -> Indices:
    """The record's indices of the rows to drop, so that `capacity` are left.

    A row is worth the doubt that it removes about whether its point beats the best one.
    """
    table, model = models.table, models.objective
    surplus = len(table.indices) - capacity
    if surplus <= 0:
        return table.indices[:0]
    count, best = len(ranking), ranking[0]
    precision, contrasts = model.inverse[:count, :count], model.shape - model.shape[:, [best]]
    weights = precision @ contrasts
    doubt = contrasts.diagonal() - contrasts[best] - (weights * contrasts).sum(axis=0)
    removed = weights.diagonal() ** 2 / np.maximum(precision.diagonal(), 1e-300)
    gaps = (model.fitted - model.fitted[best]) ** 2
    sound_worth = removed / (gaps + np.maximum(doubt, 0) + removed + 1e-12)
    sound_worth[ranking[: c.LEADERS]] = np.inf
    # Failures may fill a third of the rows, and the oldest go first.
    worth = np.where((~models.sound)[::-1].cumsum()[::-1] > capacity // 3, -1.0, 1.0)
    worth[models.sound] = sound_worth
    worth[-c.PROTECTED :] = np.inf
    return table.indices[np.argsort(worth.round(9), kind="stable")[:surplus]]
