"""Two controllers that ignore the state. A learned one is worth having only if it beats them."""

import numpy as np
import torch

from qmamba.controller import Actor, Controller


class RandomControl(Controller):
    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        counts = np.tile(np.array(self.choices, float), (episodes, 1))
        return lambda states, rewards: (rng.random(counts.shape) * counts).astype(np.int64)


class ConstantControl(Controller):
    bins: torch.Tensor

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.register_buffer("bins", torch.tensor(self.choices) // 2)

    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        bins = np.tile(self.bins.numpy(), (episodes, 1))
        return lambda states, rewards: bins
