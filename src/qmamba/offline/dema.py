"""Decision Mamba: imitation on a Mamba block."""

from qmamba.offline.imitation import Imitator
from qmamba.offline.mamba import Mamba

WIDTH = 14  # as in Q-Mamba


class DecisionMamba(Imitator):
    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm, Mamba(WIDTH), WIDTH)
