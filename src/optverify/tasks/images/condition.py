"""The data that a network is scored on."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from optverify.storage.fingerprint import digest

Rows = NDArray[np.int64]


def rows_fingerprint(rows: Rows) -> str:
    return hashlib.sha256(rows.tobytes()).hexdigest()


@dataclass(frozen=True, eq=False)
class Condition:
    """Data to score a network on: some images, a fixed grain of noise on them, class weights."""

    rows: Rows
    grain_seed: int
    noise: float = 0.0  # in standard deviations of the pixels
    class_weights: tuple[float, ...] | None = None

    @cached_property
    def key(self) -> str:
        return digest(rows_fingerprint(self.rows), self.grain_seed, self.noise, self.class_weights)
