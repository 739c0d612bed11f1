"""What a controller sees and what it may choose, for each algorithm."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

FEATURES = 9
BINS = 16  # bin j of a continuous parameter means j / 15
TOKEN_BITS = 5  # a token is the state, and the previous bin in binary
TOKEN_WIDTH = FEATURES + TOKEN_BITS

# Called once a generation, for episodes that advance together, with their states (episodes, 9)
# and the rewards of the generation before (episodes,). Returns their bins (episodes, K).
Actor = Callable[[NDArray[np.float32], NDArray[np.float32]], NDArray[np.int64]]

_PAIRINGS = _REPAIRS = 5
_INDICES = 3  # the distribution index of SBX and of polynomial mutation: 1, 2 or 3

# The paper's algorithms: their parameters in the order of acting, and the bins that each may use.
PARAMETERS: dict[str, dict[str, int]] = {
    "alg0": {"F1": BINS, "F2": BINS, "Cr": BINS},
    "alg1": {
        "Cr_1": BINS,
        "pairing_1": _PAIRINGS,
        "sigma": BINS,
        "repair_1": _REPAIRS,
        "F1": BINS,
        "F2": BINS,
        "Cr_2": BINS,
        "repair_2": _REPAIRS,
        "cm_1": 2,
        "cm_2": 2,
    },
    "alg2": {
        "Cr_1": BINS,
        "pairing_1": _PAIRINGS,
        "n_poly": _INDICES,
        "n_sbx": _INDICES,
        "pairing_2": _PAIRINGS,
        "sigma": BINS,
        "F1_3": BINS,
        "F2_3": BINS,
        "Cr_3": BINS,
        "F1_4": BINS,
        "F2_4": BINS,
        "Cr_4": BINS,
        "cm_1": 4,
        "cm_2": 4,
        "cm_3": 4,
        "cm_4": 4,
    },
}
# With our own algorithm, which is no part of the paper.
ALGORITHMS = PARAMETERS | {
    "shade": dict.fromkeys(["size", "elite", "F", "Cr", "rotated", "archived"], BINS)
}

USUAL_GENERATIONS = 50
SHADE_DECISIONS = 20  # in an episode of `shade`; the other algorithms take one a generation


def choices(algorithm: str) -> tuple[int, ...]:
    if algorithm not in ALGORITHMS:
        raise ValueError(f"algorithm {algorithm!r} is none of {', '.join(ALGORITHMS)}")
    return tuple(ALGORITHMS[algorithm].values())
