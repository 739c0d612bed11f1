"""What the offline methods share: their view of the data, and one training loop."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from qmamba.actions import BINS
from qmamba.controller import Controller
from qmamba.standardiser import Standardiser
from qmamba.trajectories import Trajectories

DISCOUNT = 0.99
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.01
# Rewards are heavy-tailed. These three keep one lucky generation from undoing what was learned.
BETAS = (0.9, 0.99)
LONGEST_GRADIENT = 1.0
AVERAGING = 4  # a checkpoint is a running mean of the weights, mostly of the last 1/4 of them


class Backbone(Protocol):
    """A causal sequence model that keeps the width of its tokens."""

    def __call__(self, tokens: Tensor) -> Tensor: ...

    def stepper(self, batch: int, length: int) -> Callable[[Tensor], Tensor]: ...


class Learner(Controller):
    barred: Tensor  # (K, BINS): minus infinity at the bins that a parameter does not have

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.standardised = Standardiser()
        allowed = torch.arange(BINS) < torch.tensor(self.choices)[:, None]
        self.register_buffer("barred", allowed.float().log(), persistent=False)

    def survey(self, data: Trajectories) -> None:
        """Takes the scales from the data, before any training."""
        self.standardised.observe(torch.from_numpy(data.states))

    @abstractmethod
    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        """For a batch of whole trajectories."""


def taken(values: Tensor, actions: Tensor) -> Tensor:
    """From (..., K, BINS), the value of each parameter's chosen bin."""
    return values.gather(-1, actions[..., None]).squeeze(-1)


def following(values: Tensor) -> Tensor:
    """Each entry of (batch, length) replaced by the next, and the last by 0."""
    return nn.functional.pad(values[:, 1:], (0, 1))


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
    **options: Any,
) -> Iterator[Controller]:
    """Yields the controller as it stands, `checkpoints` times. `options` go to `build`."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        learner = build(algorithm, **options)
    learner.survey(data)
    average = copy.deepcopy(learner.to(device)).requires_grad_(False)
    weights, means = list(learner.parameters()), list(average.parameters())
    optimizer = torch.optim.AdamW(
        weights, LEARNING_RATE, BETAS, weight_decay=WEIGHT_DECAY, fused=True
    )
    batches = _batches(data, batch_size, np.random.default_rng(seed))
    for stretch in np.array_split(np.arange(1, updates + 1), min(checkpoints, updates)):
        for update in stretch.tolist():
            optimizer.zero_grad()
            learner.loss(*(part.to(device) for part in next(batches))).backward()
            # Q can grow until it overflows, above all at λ = 0. The weights then stay as they are.
            if nn.utils.clip_grad_norm_(weights, LONGEST_GRADIENT).isfinite():
                optimizer.step()
            for mean, weight in zip(means, weights, strict=True):
                mean.lerp_(weight.detach(), min(1, AVERAGING / update))
        yield average


def _batches(
    data: Trajectories, size: int, rng: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    states, actions, rewards = map(torch.from_numpy, (data.states, data.actions, data.rewards))
    while True:
        for rows in torch.from_numpy(rng.permutation(len(data))).tensor_split(
            -(-len(data) // size)
        ):
            yield states[rows], actions[rows].long(), rewards[rows]
