"""How states are scaled for a learned controller. `Standardiser` does the same in torch."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

# The spreads shrink by orders of magnitude, so they become logarithms first.
LOGGED = (True, True, True, False, False, True, True, True, False)
FLOOR = 1e-6  # under the logarithm
LEAST_VARIANCE = 1e-2
LIMIT = 5  # standard deviations

States = NDArray[np.float32]


def standardiser(moments: NDArray[np.float32]) -> Callable[[States], States]:
    mean, square = moments
    deviation, logged = np.sqrt(np.maximum(square - mean**2, LEAST_VARIANCE)), np.array(LOGGED)

    def standardised(states: States) -> States:
        scaled = (np.where(logged, np.log(states + FLOOR), states) - mean) / deviation
        return np.minimum(np.maximum(scaled, -LIMIT), LIMIT).astype(np.float32, copy=False)

    return standardised
