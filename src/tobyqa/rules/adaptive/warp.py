"""Putting drift-corrected values on a scale where a few very bad ones cannot bend the model."""

import numpy as np

from tobyqa.arrays import Array

CEILING = 15.0  # in typical excesses over the best value; anything worse counts as this
EARLY = 8  # trials that were not yet crowded about the best one
KNEES = np.geomspace(0.1, 1000, 17)
USUAL_KNEE, KNEE_LOG_SD = 3.0, 1.3


class Warp:
    """Linear up to about `knee` typical excesses over the best value, logarithmic beyond.

    `rounding` is the size of a difference that means nothing.
    """

    def __init__(self, corrected: Array, knee: float, rounding: float) -> None:
        self.knee, self.least = knee, corrected.min()
        excess = corrected - self.least
        above = excess[excess > rounding]
        self.unit = _low_median(above) if above.size else rounding or 1.0
        ceiling = CEILING * max(self.unit, _low_median(above[:EARLY]) if above.size else 0)
        self.capped = excess > ceiling
        self.excess = np.minimum(excess, ceiling) / self.unit * (excess > rounding)
        bent = knee * np.log1p(self.excess / knee)
        centred = bent - bent.sum() / len(bent)
        self.spread = np.sqrt(centred @ centred / len(bent)) or 1.0
        self.values = bent / self.spread
        # Warped units per unit of the objective, on average.
        self.gain = (knee / (knee + self.excess)).sum() / len(bent) / self.spread / self.unit

    def undo(self, value: float) -> float:
        return float(self.least + self.unit * self.knee * np.expm1(value * self.spread / self.knee))

    def likely_knee(self, precision: Array, shift: Array, freedom: int) -> float:
        """The posterior mean, in logs, if the warped values plus `shift` have this precision."""
        if not self.excess.any():
            return self.knee
        logs = np.log1p(self.excess[:, None] / KNEES)
        spreads = logs.std(axis=0)
        residuals = logs / spreads + shift[:, None]
        misfit = np.maximum((precision @ residuals * residuals).sum(axis=0), 1e-12)
        stretch = -logs.sum(axis=0) / len(logs) - np.log(KNEES * spreads)
        prior = -0.5 * (np.log(KNEES / USUAL_KNEE) / KNEE_LOG_SD) ** 2
        score = freedom * (stretch - 0.5 * np.log(misfit)) + prior
        weights = np.exp(score - score.max())
        return float(np.exp(weights @ np.log(KNEES) / weights.sum()))


def _low_median(values: Array) -> float:
    return float(np.sort(values)[(len(values) - 1) // 2])
