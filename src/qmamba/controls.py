"""Two controllers that ignore the state. A learned one is worth having only if it beats them."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import cast

import numpy as np
import torch
from torch import Tensor

from qmamba.actions import Actor
from qmamba.controller import Controller
from qmamba.online.policy import Policy
from qmamba.online.policy_gradient import Trainer, whole_returns
from qmamba.problems import Problem
from qmamba.selection import Training


class RandomControl(Controller):
    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        counts = np.tile(np.array(self.choices, float), (episodes, 1))
        return lambda states, rewards: (rng.random(counts.shape) * counts).astype(np.int64)


class ConstantControl(Controller):
    bins: torch.Tensor

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.register_buffer("bins", torch.tensor(self.choices) // 2)

    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        bins = np.tile(self.bins.numpy(), (episodes, 1))
        return lambda states, rewards: bins


class _Candidates(Policy):
    """A distribution over constants."""

    def network(self, inputs: Tensor, memory: None) -> tuple[Tensor, None]:
        return torch.zeros(*inputs.shape[:2], 1, 1), None


def train_constant(
    algorithm: str,
    problems: Sequence[Problem],
    *,
    generations: int,
    episodes: int,
    checkpoints: int,
    seed: int,
) -> Training:
    """Maximises the mean return by an evolution strategy: mirrored candidates, common seeds."""
    search = Trainer(_Candidates, whole_returns, learning_rate=0, persistence=inf)(
        algorithm,
        problems,
        generations=generations,
        episodes=episodes,
        checkpoints=checkpoints,
        seed=seed,
    )

    def mode() -> Controller:
        control, candidates = ConstantControl(algorithm), cast(Policy, search.controller())
        control.bins.copy_(torch.from_numpy(candidates.mode(candidates.offset.detach())))
        return control

    return replace(search, controller=mode)
