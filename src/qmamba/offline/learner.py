"""What the offline methods share: their view of the data, and one training loop."""

from abc import abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from qmamba.actions import BINS, FEATURES
from qmamba.controller import Controller
from qmamba.trajectories import Trajectories

LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.01
DISCOUNT = 0.99


class Learner(Controller):
    centre: Tensor
    spread: Tensor
    barred: Tensor  # (K, BINS): minus infinity at the bins that a parameter does not have

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.register_buffer("centre", torch.zeros(FEATURES))
        self.register_buffer("spread", torch.ones(FEATURES))
        allowed = torch.arange(BINS) < torch.tensor(self.choices)[:, None]
        self.register_buffer("barred", allowed.float().log(), persistent=False)

    def standardised(self, states: Tensor) -> Tensor:
        return (states - self.centre) / self.spread

    @abstractmethod
    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        """For a batch of whole trajectories."""


def taken(values: Tensor, actions: Tensor) -> Tensor:
    """From (..., K, BINS), the value of each parameter's chosen bin."""
    return values.gather(-1, actions[..., None]).squeeze(-1)


def following(values: Tensor) -> Tensor:
    """Each entry of (batch, length) replaced by the next, and the last by 0."""
    return torch.nn.functional.pad(values[:, 1:], (0, 1))


def fit(
    build: Callable[..., Learner],
    algorithm: str,
    data: Trajectories,
    *,
    updates: int,
    batch_size: int,
    checkpoints: int,
    seed: int,
    device: str = "cpu",
    **loss_weights: float,
) -> Iterator[Controller]:
    """Yields the learner as it stands, `checkpoints` times."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        learner = build(algorithm, **loss_weights)
    states, actions, rewards = map(torch.from_numpy, (data.states, data.actions, data.rewards))
    learner.centre.copy_(states.mean((0, 1)))
    learner.spread.copy_(states.std((0, 1), correction=0).clamp(min=1e-2))
    learner.to(device)
    optimizer = torch.optim.AdamW(
        learner.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    batches = _batches(len(data), batch_size, np.random.default_rng(seed))
    for stretch in np.array_split(np.arange(updates), min(checkpoints, updates)):
        for _, rows in zip(stretch, batches, strict=False):
            batch = states[rows], actions[rows].long(), rewards[rows]
            optimizer.zero_grad()
            learner.loss(*(part.to(device) for part in batch)).backward()
            optimizer.step()
        yield learner


def _batches(count: int, size: int, rng: np.random.Generator) -> Iterator[Tensor]:
    while True:
        yield from torch.from_numpy(rng.permutation(count)).tensor_split(-(-count // size))
