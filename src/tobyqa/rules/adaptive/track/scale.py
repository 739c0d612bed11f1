"""Putting one output's values on the scale of the priors, blind to their units and affine drift."""

from dataclasses import dataclass

import numpy as np

from tobyqa.arrays import Array
from tobyqa.outliers import credible
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Mask
from tobyqa.rules.adaptive.track.memory import Rows, crowding
from tobyqa.rules.adaptive.wide.timeline import Drift


@dataclass(frozen=True)
class Data:
    """An output is `floor` + `slope` × time + `unit` × its value here."""

    rows: Rows
    values: Array
    variances: Array  # known, beside the noise
    superseded: Mask  # whether a later row lies in the same region
    floor: float
    slope: float
    unit: float
    now: float
    span: float  # of the times; 0 if no line is to be fitted

    def effects(self, times: Array) -> Array:
        ones = np.ones((len(times), 1))
        return np.column_stack([ones, (times - self.now) / self.span]) if self.span else ones


def scaled(rows: Rows, drift: Drift, least_unit: float) -> tuple[Data, Mask]:
    """The data without values that are out of all proportion; and which rows are too high.

    Most trials crowd about the best point, so only the latest of each region sets the scale.
    """
    line = drift.slope * rows.times
    corrected = rows.values - line - drift.departure(rows.times)
    rounding = 1e-12 * (np.abs(rows.values).min() + np.abs(line).max())
    superseded = np.asarray(np.triu(crowding(rows.points) > 0.5, 1).any(axis=1))
    chosen = ~superseded
    chosen[-max(c.SCALE_ROWS - chosen.sum(), 1) :] = True
    sample = np.sort(corrected[chosen])
    # A few values may agree by chance, so the lowest count as one.
    lowest = sample[min(2, len(sample) - 1)]
    usual = credible(np.where(sample < lowest, sample[0], sample), c.TRACK_HUGE_GAP)
    # Without noise the best values agree closely, so a unit that has settled has its say too.
    settled = c.TRACK_HUGE_GAP * least_unit * (len(rows) > c.SCALE_ROWS)
    sample = sample[usual | (sample - sample[0] < settled)]
    highest = (corrected - sample[0]).max(initial=0.0, where=corrected - sample[0] < settled)
    excess = sample - sample[0]
    above = excess[excess > rounding]
    unit = float(above[len(above) // 2] if above.size else rounding or 1.0)
    if unit < least_unit < c.UNIT_SLACK * max(unit, highest):
        unit = least_unit
    heights = (corrected - sample[0]) / unit
    huge = heights > c.TRACK_HUGE_GAP * max(excess[-1] / unit, 1.0)
    sound = ~huge & (heights > -c.TRACK_HUGE_GAP)
    rows, heights = rows[sound], heights[sound]
    # A tall value tells that a place is bad, and must not tell much more.
    tall = np.maximum(heights - c.TALL, 0)
    bent = np.minimum(heights, c.TALL) + c.TALL * np.log1p(tall / c.TALL)
    values = bent * (np.abs(heights) * unit > rounding) + drift.departure(rows.times) / unit
    variances = (c.TALL_DOUBT * np.maximum(bent - c.TALL, 0)) ** 2
    variances += np.minimum(rows.errors / unit, 1e3) ** 2
    now, span = rows.times.max(), np.ptp(rows.times)
    data = Data(rows, values, variances, superseded[sound], sample[0], drift.slope, unit, now, span)
    return data, huge
