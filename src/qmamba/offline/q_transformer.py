"""Q-Transformer: the decomposed Q-function on attention."""

from torch import nn

from qmamba.actions import TOKEN_WIDTH
from qmamba.offline.attention import WIDTH, Attention
from qmamba.offline.q_learning import DecomposedQ


class QTransformer(DecomposedQ):
    def __init__(self, algorithm: str, **loss_weights: float) -> None:
        embedding = nn.Linear(TOKEN_WIDTH, WIDTH)
        super().__init__(algorithm, embedding, Attention(WIDTH), WIDTH, **loss_weights)
