"""LDE: an LSTM, trained by REINFORCE on the discounted return."""

from collections.abc import Iterator

from scipy.signal import lfilter
from torch import Tensor, nn

from qmamba.actions import FEATURES
from qmamba.online.policy import Policy, perceptron
from qmamba.online.policy_gradient import Experience, Trainer, reinforce

_UNITS = 50
_DISCOUNT = 0.99

Memory = tuple[Tensor, Tensor] | None


class LDE(Policy):
    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.lstm = nn.LSTM(FEATURES, _UNITS, batch_first=True)
        self.head = perceptron(_UNITS, self.offset.numel())

    def network(self, inputs: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        hidden, memory = self.lstm(inputs, memory)
        return self.head(hidden).unflatten(-1, self.offset.shape), memory


def _losses(policy: LDE, experience: Experience) -> Iterator[Tensor]:
    to_come = lfilter([1], [1, -_DISCOUNT], experience.rewards[:, ::-1])[:, ::-1]
    yield reinforce(policy, experience, to_come + experience.earned)


train_lde = Trainer(LDE, _losses, learning_rate=0.006, persistence=0.3)
