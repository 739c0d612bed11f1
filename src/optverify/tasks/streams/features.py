"""What a learner is given. Every scale and category comes from its training rows alone."""

import numpy as np

from optverify.tasks.streams.table import Table
from tobyqa.arrays import Array

MOST_CATEGORIES = 16  # of one column; rarer ones count as one
FARTHEST = 1e3  # standard deviations


def design(table: Table, train: slice, test: slice, lags: int) -> tuple[Array, Array]:
    """Standardised features of both sets of rows, with NaN for gaps."""
    rows, count = np.r_[train, test], train.stop - train.start
    past = table.earlier[rows, None] - np.arange(1, lags + 1)
    lagged = np.where(past < 0, -1 if table.has_classes else np.nan, table.target[past.clip(0)])
    numbers, categories = [table.numbers[rows]], [table.categories[rows]]
    (categories if table.has_classes else numbers).append(lagged)
    for column in np.hstack(categories).T:
        seen, counts = np.unique(column[:count], return_counts=True)
        usual = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
        numbers.append(column[:, None] == seen[usual[counts[usual] > 1]])
    features = np.hstack(numbers)
    varied = np.fmax.reduce(features[:count]) > np.fmin.reduce(features[:count])
    features = features[:, varied] if varied.any() else np.zeros((len(rows), 1))
    centred = features - np.nanmean(features[:count], axis=0)
    scaled = centred / np.maximum(np.nanstd(features[:count], axis=0), np.finfo(float).tiny)
    return scaled[:count], scaled[count:].clip(-FARTHEST, FARTHEST)
