"""Putting drift-corrected values on a scale where a few very bad ones cannot bend the model."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c

KNEES = np.geomspace(0.1, 1000, 17)


class Warp:
    """Linear up to about `knee` typical excesses over the best value, logarithmic beyond.

    `rounding` is the size of a difference that means nothing.
    """

    def __init__(self, corrected: Array, knee: float, rounding: float) -> None:
        self.knee, self.least = knee, corrected.min()
        excess = corrected - self.least
        above = excess[excess > rounding]
        self.unit = _low_median(above) if above.size else rounding or 1.0
        self.depth = max(self.unit, _low_median(above[: c.EARLY]) if above.size else 0)
        ceiling = c.CEILING * self.depth
        self.capped = excess > ceiling
        self.excess = np.minimum(excess, ceiling) / self.unit * (excess > rounding)
        bent = knee * np.log1p(self.excess / knee)
        centred = bent - bent.sum() / len(bent)
        self.spread = np.sqrt(centred @ centred / len(bent)) or 1.0
        self.values = bent / self.spread
        # Warped units per unit of the objective: at each value, and on average.
        self.gains = knee / (knee + self.excess) / self.spread / self.unit
        self.gain = self.gains.sum() / len(bent)

    def apply(self, value: float) -> float:
        """Linear below the best value, and with no ceiling."""
        excess = (value - self.least) / self.unit
        return float(min(excess, self.knee * np.log1p(max(excess, 0) / self.knee)) / self.spread)

    def undo(self, values: Array, variances: Array | float = 0.0) -> tuple[Array, Array]:
        """The mean of what is normal once warped, and its derivative by `values`."""
        rate = self.spread / self.knee
        logs = values * rate + np.minimum(variances * rate**2 / 2, 1.0)
        means = self.least + self.unit * self.knee * np.expm1(logs)
        return means, self.unit * self.spread * np.exp(logs)

    def likely_knee(self, precision: Array, shift: Array, freedom: int) -> float:
        """The posterior mean, in logs, if the warped values plus `shift` have this precision."""
        if not self.excess.any():
            return self.knee
        logs = np.log1p(self.excess[:, None] / KNEES)
        spreads = logs.std(axis=0)
        residuals = logs / spreads + shift[:, None]
        misfit = np.maximum((precision @ residuals * residuals).sum(axis=0), 1e-12)
        stretch = -logs.sum(axis=0) / len(logs) - np.log(KNEES * spreads)
        prior = -0.5 * (np.log(KNEES / c.USUAL_KNEE) / c.KNEE_LOG_SD) ** 2
        score = freedom * (stretch - 0.5 * np.log(misfit)) + prior
        weights = np.exp(score - score.max())
        return float(np.exp(weights @ np.log(KNEES) / weights.sum()))


def _low_median(values: Array) -> float:
    return float(np.sort(values)[(len(values) - 1) // 2])
