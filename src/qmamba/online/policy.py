"""What the online controllers share: how their networks' outputs become actions."""

from abc import abstractmethod
from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmamba.actions import BINS, Actor
from qmamba.controller import Controller
from qmamba.standardiser import Standardiser

_MOST_DEVIATION = 0.7
_TEACHING_DEVIATION = 0.14  # the least, when it collects data: about two bins
# Parameters drawn in a generation of collecting; the rest take the mode. The conservative loss
# shrinks Q at every drawn one, so with many the first parameters' Q would be lost in noise.
_DRAWN_AT_ONCE = 3
_DEVIATION_BIAS = -3.0  # a new policy's deviation is close to the least allowed
# Of the mean, either side of 1/2: beyond [0, 1], so that the end bins can be reached.
MEAN_RANGE = 0.65


class Policy(Controller):
    """Gaussian in a continuous parameter, categorical in a choice. The actor takes the mode."""

    continuous: Tensor
    bin_mask: Tensor

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        counts = torch.tensor(self.choices)
        continuous = counts == BINS
        # For each parameter, a mean and a deviation before squashing, or a logit for each choice.
        counts[continuous] = 2
        self.outputs_each = int(counts.max())
        bin_mask = torch.arange(self.outputs_each) >= counts[:, None]
        self.register_buffer("continuous", continuous, persistent=False)
        self.register_buffer("bin_mask", bin_mask, persistent=False)
        self.standardiser = Standardiser()
        self.least_deviation = _TEACHING_DEVIATION  # training sets its own
        self.draws = False  # whether the actor draws its actions
        # The part of each output that is the same in every state. It learns at a rate of its own.
        self.offset = nn.Parameter(torch.zeros(bin_mask.shape))

    @abstractmethod
    def network(self, inputs: Tensor, memory: Any) -> tuple[Tensor, Any]:
        """From (episodes, generations, 9) to (episodes, generations, K, outputs_each)."""

    def forward(self, states: NDArray[np.float32], memory: Any = None) -> tuple[Tensor, Any]:
        outputs, memory = self.network(self.standardiser(torch.from_numpy(states)), memory)
        return outputs + self.offset, memory

    def draw(self, outputs: Tensor, normal: Tensor) -> Tensor:
        """Actions, given a standard normal number for each output."""
        mean, deviation = self._gaussian(outputs)
        gumbel = -(-torch.special.log_ndtr(normal)).log()
        choice = (self._logits(outputs) + gumbel).argmax(dim=-1)
        return torch.where(self.continuous, mean + deviation * normal[..., 0], choice)

    def log_probability(self, outputs: Tensor, actions: Tensor) -> Tensor:
        """Of the joint action, up to a constant."""
        mean, deviation = self._gaussian(outputs)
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
            if not self.draws:
                return self.mode(outputs[:, 0])
            normal = torch.from_numpy(rng.standard_normal(outputs.shape, np.float32))
            drawn = rng.random((*outputs.shape[:-1], 1)) < _DRAWN_AT_ONCE / len(self.choices)
            return self.bins(self.draw(outputs, normal * torch.from_numpy(drawn)))[:, 0]

        return act

    def exploring(self) -> "Policy":
        explorer = deepcopy(self)
        explorer.draws, explorer.least_deviation = True, _TEACHING_DEVIATION
        return explorer

    def _gaussian(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        mean = 0.5 + MEAN_RANGE * outputs[..., 0].tanh()
        share = (outputs[..., 1] + _DEVIATION_BIAS).sigmoid()
        return mean, self.least_deviation + (_MOST_DEVIATION - self.least_deviation) * share

    def _logits(self, outputs: Tensor) -> Tensor:
        return outputs.masked_fill(self.bin_mask, -torch.inf)


def perceptron(*widths: int) -> nn.Sequential:
    """ReLU layers. The last starts small, so that a new policy is much the same in every state."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths[:-1]):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    last = nn.Linear(widths[-2], widths[-1], bias=False)
    last.weight.data *= 0.1
    return nn.Sequential(*layers, last)
