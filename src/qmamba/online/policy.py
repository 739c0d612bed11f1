"""What the online controllers share: their view of the state, and their distribution of actions."""

from abc import abstractmethod
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmamba.actions import BINS, FEATURES
from qmamba.controller import Actor, Controller

_LEAST_DEVIATION, _MOST_DEVIATION = 0.14, 0.7
_REACH = 0.75  # of the mean, either side of 1/2: beyond [0, 1], so that the end bins can be reached
_FLOOR = 1e-6  # under the logarithm
_SPREADS = torch.tensor([True, True, True, False, False, True, True, True, False])
DEV0 = -1.5


class Policy(Controller):
    """Gaussian in a continuous parameter, categorical in a choice. The actor takes the mode."""

    seen: Tensor
    moments: Tensor
    continuous: Tensor
    barred: Tensor

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        counts = torch.tensor(self.choices)
        continuous = counts == BINS
        # For each parameter, a mean and a deviation before squashing, or a logit for each choice.
        counts[continuous] = 2
        self.outputs_each = int(counts.max())
        barred = torch.arange(self.outputs_each) >= counts[:, None]
        self.register_buffer("continuous", continuous, persistent=False)
        self.register_buffer("barred", barred, persistent=False)
        self.register_buffer("seen", torch.zeros((), dtype=torch.int64))
        self.register_buffer("moments", torch.tensor([[0.0] * FEATURES, [1.0] * FEATURES]))
        # The part of each output that is the same in every state. It learns at a rate of its own.
        self.offset = nn.Parameter(torch.zeros(barred.shape))

    @abstractmethod
    def network(self, inputs: Tensor, memory: Any) -> tuple[Tensor, Any]:
        """From (episodes, generations, 9) to (episodes, generations, K, outputs_each)."""

    def forward(self, states: NDArray[np.float32], memory: Any = None) -> tuple[Tensor, Any]:
        outputs, memory = self.network(self.inputs(states), memory)
        return outputs + self.offset, memory

    def inputs(self, states: NDArray[np.float32]) -> Tensor:
        """Standardised, with the spreads, which shrink by orders of magnitude, as logarithms."""
        mean, square = self.moments
        deviation = (square - mean**2).clamp(min=1e-2).sqrt()
        return ((_logged(states) - mean) / deviation).clamp(-5, 5)

    def observe(self, states: NDArray[np.float32]) -> None:
        """Brings the moments that `inputs` uses up to date."""
        rows = _logged(states).reshape(-1, FEATURES)
        self.seen += len(rows)
        moments = torch.stack([rows.mean(dim=0), rows.square().mean(dim=0)])
        self.moments += (moments - self.moments) * (len(rows) / self.seen)

    def draw(self, outputs: Tensor, normal: Tensor) -> Tensor:
        """Actions, given a standard normal number for each output."""
        mean, deviation = _gaussian(outputs)
        gumbel = -(-torch.special.log_ndtr(normal)).log()
        choice = (self._logits(outputs) + gumbel).argmax(dim=-1)
        return torch.where(self.continuous, mean + deviation * normal[..., 0], choice)

    def log_probability(self, outputs: Tensor, actions: Tensor) -> Tensor:
        """Of the joint action, up to a constant."""
        mean, deviation = _gaussian(outputs)
        gaussian = -(((actions - mean) / deviation) ** 2) / 2 - deviation.log()
        choice = actions.masked_fill(self.continuous, 0).long().unsqueeze(-1)
        categorical = self._logits(outputs).log_softmax(dim=-1).gather(-1, choice).squeeze(-1)
        return torch.where(self.continuous, gaussian, categorical).sum(dim=-1)

    def bins(self, actions: Tensor) -> NDArray[np.int64]:
        nearest = (actions.clamp(0, 1) * (BINS - 1)).round()
        return torch.where(self.continuous, nearest, actions).long().numpy()

    def mode(self, outputs: Tensor) -> NDArray[np.int64]:
        return self.bins(self.draw(outputs, torch.zeros_like(outputs)))

    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        memory = None

        @torch.no_grad()
        def act(states: NDArray[np.float32], rewards: NDArray[np.float32]) -> NDArray[np.int64]:
            nonlocal memory
            outputs, memory = self(states[:, None], memory)
            return self.mode(outputs[:, 0])

        return act

    def _logits(self, outputs: Tensor) -> Tensor:
        return outputs.masked_fill(self.barred, -torch.inf)


def perceptron(*widths: int) -> nn.Sequential:
    """ReLU layers. The last starts small, so that a new policy is much the same in every state."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths[:-1]):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    last = nn.Linear(*widths[-2:], bias=False)
    last.weight.data *= 0.1
    return nn.Sequential(*layers, last)


def _logged(states: NDArray[np.float32]) -> Tensor:
    features = torch.from_numpy(states)
    return torch.where(_SPREADS, (features + _FLOOR).log(), features)


def _gaussian(outputs: Tensor) -> tuple[Tensor, Tensor]:
    mean = 0.5 + _REACH * outputs[..., 0].tanh()
    share = (outputs[..., 1] + DEV0).sigmoid()
    return mean, _LEAST_DEVIATION + (_MOST_DEVIATION - _LEAST_DEVIATION) * share
