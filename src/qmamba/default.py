"""The controller that `minimize` uses when it is given none.

benchmarks/qmamba_default.py trains it.
"""

from functools import cache
from pathlib import Path

import numpy as np

from qmamba.actions import Actor, choices
from qmamba.compiled.acting import q_mamba_actor
from qmamba.storage import read

FILE = Path(__file__).with_name("default.safetensors")


class _Default:
    """Acts as `qmamba.load(FILE)` does, without the seconds that importing torch takes."""

    def __init__(self) -> None:
        _, self.algorithm, self._weights = read(FILE)

    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        return q_mamba_actor(self._weights, choices(self.algorithm), episodes)


default_controller = cache(_Default)
