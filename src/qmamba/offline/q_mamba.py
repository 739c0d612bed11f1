"""Q-Mamba: the decomposed Q-function on a Mamba block, which reads the tokens as they are."""

import numpy as np
from torch import nn

from qmamba.actions import TOKEN_WIDTH, Actor
from qmamba.compiled.acting import q_mamba_actor
from qmamba.offline.mamba import Mamba
from qmamba.offline.q_learning import DecomposedQ


class QMamba(DecomposedQ):
    def __init__(self, algorithm: str, **loss_weights: float) -> None:
        super().__init__(algorithm, nn.Identity(), Mamba(TOKEN_WIDTH), TOKEN_WIDTH, **loss_weights)

    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        return q_mamba_actor(self.weights(), self.choices, episodes)
