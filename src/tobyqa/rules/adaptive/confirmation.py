"""The last trials of a noisy run measure the answer, since any model is biased at its minimum."""

from typing import NamedTuple

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Indices, Record


class Confirmation(NamedTuple):
    point: Array
    since: int  # the record's length when the point was chosen

    def visits(self, record: Record) -> Indices:
        """Since then. Earlier ones helped to choose the point, so they flatter it."""
        later = np.arange(self.since, len(record))
        return np.asarray(later[record.sites[later] == record.site(self.point)])


def confirmations(record: Record) -> int:
    """How many trials to spend."""
    return int(np.clip(round(c.CONFIRM_SHARE * len(record)), 1, c.MOST_CONFIRMS))


def blend(
    value: float, error: float, measured: Array, noise: float, has_outliers: bool
) -> tuple[float, float]:
    """A model's value and its error, put right by `measured` values whose noise is about `noise`.

    The further they lie from the model, the less the model counts.
    """
    if has_outliers or len(measured) > 2:
        middle = np.median(np.append(measured, [value] * has_outliers))
        measured = measured[np.abs(measured - middle) <= c.OUTLIER_SCORE * np.hypot(noise, error)]
    count = len(measured)
    if not count:
        return value, c.UNCONFIRMED * error
    shift, unit = measured.mean() - value, np.hypot(noise, error)
    if not 0 < unit < np.inf:
        return float(measured.mean()), float(noise or error)
    spread = ((measured - measured.mean()) ** 2).sum() + c.NOISE_FREEDOM * noise**2
    variance = spread / (count - 1 + c.NOISE_FREEDOM) / count / unit**2
    bias = (c.BIAS * error / unit) ** 2 + (shift / unit) ** 2
    weight = bias / (bias + variance)
    blended = (1 - weight) * (error / unit) ** 2 + weight * variance
    return float(value + weight * shift), float(c.CONFIRMED * unit * np.sqrt(blended))
