"""A policy that is linear in inputs of its own making. Few weights learn from few episodes."""

from abc import abstractmethod
from typing import Any

import torch
from torch import Tensor, nn

from qmamba.online.policy import Policy
from qmamba.scaling import States


class LinearPolicy(Policy):
    def __init__(self, algorithm: str, inputs: int) -> None:
        super().__init__(algorithm)
        self.slopes = nn.Parameter(torch.zeros(inputs, *self.offset.shape))

    @abstractmethod
    def inputs(self, states: States, memory: Any) -> tuple[States, Any]:
        """From (episodes, generations, 9) to (episodes, generations, inputs)."""

    def network(self, inputs: Tensor, memory: Any) -> tuple[Tensor, Any]:
        return torch.tensordot(inputs, self.slopes, dims=1), memory

    def forward(self, states: States, memory: Any = None) -> tuple[Tensor, Any]:
        inputs, memory = self.inputs(states, memory)
        outputs, memory = self.network(torch.from_numpy(inputs), memory)
        return outputs + self.offset, memory
