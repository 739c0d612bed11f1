"""RLPSO: two small perceptrons, trained by REINFORCE on the immediate reward."""

from collections.abc import Iterator

import torch
from torch import Tensor

from qmamba.actions import FEATURES
from qmamba.online.policy import Policy, perceptron
from qmamba.online.policy_gradient import Experience, Trainer, reinforce


class RLPSO(Policy):
    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.means = perceptron(FEATURES, 32, 8, self.offset.numel())
        self.deviations = perceptron(FEATURES, 32, 8, len(self.choices))

    def network(self, inputs: Tensor, memory: None) -> tuple[Tensor, None]:
        is_deviation = self.continuous[:, None] & (torch.arange(self.outputs_each) == 1)
        means = self.means(inputs).unflatten(-1, self.offset.shape)
        return torch.where(is_deviation, self.deviations(inputs).unsqueeze(-1), means), None


def _losses(policy: RLPSO, experience: Experience) -> Iterator[Tensor]:
    yield reinforce(policy, experience, experience.rewards)


train_rlpso = Trainer(RLPSO, _losses, learning_rate=0.002, persistence=4.0)
