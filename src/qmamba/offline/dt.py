"""Decision Transformer: imitation on attention."""

from qmamba.offline.attention import WIDTH, Attention
from qmamba.offline.imitation import Imitator


class DecisionTransformer(Imitator):
    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm, Attention(WIDTH), WIDTH)
