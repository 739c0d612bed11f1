"""What the offline methods share: their view of the data, and one training loop."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmamba.actions import BINS
from qmamba.controller import Controller
from qmamba.selection import Training
from qmamba.standardiser import Standardiser
from qmamba.trajectories import Trajectories

DISCOUNT = 0.99
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.01
# Rewards are heavy-tailed. These three keep one lucky generation from undoing what was learned.
BETAS = (0.9, 0.99)
MAX_GRADIENT_NORM = 1.0
AVERAGING = 4  # a checkpoint is a running mean of the weights, mostly of the last 1/4 of them
TOKENS_AT_ONCE = 16_000


class Backbone(Protocol):
    """A causal sequence model that keeps the width of its tokens."""

    def __call__(self, tokens: Tensor) -> Tensor: ...

    def stepper(self, batch: int, length: int) -> Callable[[Tensor], Tensor]: ...


class Learner(Controller):
    bin_mask: Tensor  # (K, BINS): minus infinity at the bins that a parameter does not have
    loss_is_a_mean = True  # over the trajectories, so that a batch may be taken in pieces

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.standardised = Standardiser()
        allowed = torch.arange(BINS) < torch.tensor(self.choices)[:, None]
        self.register_buffer("bin_mask", allowed.float().log(), persistent=False)

    def fit_scales(self, data: Trajectories) -> None:
        """Takes the scales from the data, before any training."""
        self.standardised.observe(torch.from_numpy(data.states))

    @abstractmethod
    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        """For a batch of whole trajectories."""


def taken(values: Tensor, actions: Tensor) -> Tensor:
    """From (..., K, BINS), the value of each parameter's chosen bin."""
    return values.gather(-1, actions[..., None]).squeeze(-1)


def next_values(values: Tensor) -> Tensor:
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
) -> Training:
    """`options` go to `build`."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        learner = build(algorithm, **options)
    learner.fit_scales(data)
    average = copy.deepcopy(learner.to(device)).requires_grad_(False)
    weights, means = list(learner.parameters()), list(average.parameters())
    optimizer = torch.optim.AdamW(
        weights, LEARNING_RATE, BETAS, weight_decay=WEIGHT_DECAY, fused=True
    )
    stretches = np.array_split(np.arange(1, updates + 1), min(checkpoints, updates))
    due = {int(stretch[-1]) for stretch in stretches}

    def steps(done: int) -> Iterator[bool]:
        batches = _batches(len(data), batch_size, np.random.default_rng(seed))
        for update, rows in enumerate(islice(batches, done, updates), done + 1):
            optimizer.zero_grad()
            _add_gradient(learner, data, rows)
            # Q can grow until it overflows, above all at λ = 0. The weights then stay as they are.
            if nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM).isfinite():
                optimizer.step()
            for mean, weight in zip(means, weights, strict=True):
                mean.lerp_(weight.detach(), min(1, AVERAGING / update))
            yield update in due

    return Training(
        steps, lambda: average, {"learner": learner, "average": average, "optimizer": optimizer}
    )


def _add_gradient(learner: Learner, data: Trajectories, rows: NDArray[np.int64]) -> None:
    """On a CPU, a few trajectories at a time, so that their activations stay in its cache."""
    device, pieces = learner.bin_mask.device, 1
    if device.type == "cpu" and learner.loss_is_a_mean:
        pieces = min(len(rows), -(-len(rows) * data.actions[0].size // TOKENS_AT_ONCE))
    for piece in np.array_split(rows, pieces):
        parts = data.states[piece], data.actions[piece].astype(np.int64), data.rewards[piece]
        loss = learner.loss(*(torch.as_tensor(part, device=device) for part in parts))
        (loss * (len(piece) / len(rows))).backward()


def _batches(count: int, size: int, rng: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    while True:
        yield from np.array_split(rng.permutation(count), -(-count // size))
