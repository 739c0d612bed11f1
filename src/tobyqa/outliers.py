"""Telling a huge value, from a diverged run or a user's penalty, from an honest bad one."""

import numpy as np
from numpy.typing import NDArray

from tobyqa.arrays import Array


def credible(values: Array, gap: float) -> NDArray[np.bool_]:
    """False for NaN, and above a jump of `gap` times the whole spread of the values below it.

    Unlike a test about the median, this works when most of the values are huge.
    """
    ordered = np.sort(values[np.isfinite(values)])
    below, jumps = ordered[:-1], np.diff(ordered)
    spreads = below - ordered[:1]
    # A few good values that agree, exactly or up to rounding, are no measure of spread.
    measured = (spreads > 1e-13 * np.abs(below)) & (np.arange(len(below)) >= len(below) // 4)
    cuts = below[measured & (jumps > gap * spreads)]
    return values <= cuts.min(initial=np.inf)
