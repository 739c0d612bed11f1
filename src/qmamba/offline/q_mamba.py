"""Q-Mamba: the decomposed Q-function on a Mamba block, which reads the tokens as they are."""

from torch import nn

from qmamba.offline.mamba import Mamba
from qmamba.offline.q_learning import TOKEN_WIDTH, DecomposedQ


class QMamba(DecomposedQ):
    def __init__(self, algorithm: str, **loss_weights: float) -> None:
        super().__init__(algorithm, nn.Identity(), Mamba(TOKEN_WIDTH), TOKEN_WIDTH, **loss_weights)
