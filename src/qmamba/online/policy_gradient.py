"""The loop that the online controllers share: explore in a batch of episodes, then learn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import sqrt
from typing import Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmamba.online.budget import Batch, plan_batches
from qmamba.online.policy import Policy
from qmamba.problems import Problem
from qmamba.rollout import Episodes
from qmamba.selection import Training

_GROUP_SIZE = 4
_SMALLEST_BATCH = 12
# Left to itself, a policy stops exploring long before it has found the best region.
_FIRST_DEVIATION, _LAST_DEVIATION = 0.22, 0.06
_BETAS = (0.7, 0.99)

P = TypeVar("P", bound=Policy)


@dataclass(frozen=True)
class Experience:
    batch: Batch
    states: NDArray[np.float32]  # (episodes, generations, 9)
    actions: Tensor  # (episodes, generations, K), as drawn, before rounding
    rewards: NDArray[np.float64]  # (episodes, generations)

    @property
    def earned(self) -> NDArray[np.float64]:
        """Before each generation. An episode that is ahead has that much less left to gain."""
        return np.cumsum(self.rewards, axis=1) - self.rewards

    def advantages(self, returns: NDArray[np.float64]) -> Tensor:
        """Centred within each group, and scaled by the root of the group's spread.

        Unscaled, the noisiest problems drown out the others. Fully standardised, problems that
        are solved anyway count as much as those that decide the Perf.
        """
        centred = self.batch.centred(returns)
        variances = self.batch.group_means(centred**2).mean(axis=1, keepdims=True)
        scaled = centred / (variances**0.25 + 1e-12)
        return torch.from_numpy(scaled / (scaled.std() + 1e-12)).float()


@dataclass(frozen=True)
class Trainer(Generic[P]):
    build: Callable[[str], P]
    # Yields losses. Each is followed by a gradient step, before the next is asked for.
    losses: Callable[[P, Experience], Iterator[Tensor]]
    learning_rate: float
    # The share of an episode over which the exploration noise stays correlated.
    persistence: float
    max_gradient_norm: float = 1.0
    offset_rate: float = 0.08

    def __call__(
        self,
        algorithm: str,
        problems: Sequence[Problem],
        *,
        generations: int,
        episodes: int,
        checkpoints: int,
        seed: int,
    ) -> Training:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            policy = self.build(algorithm)
        weights = [weight for weight in policy.parameters() if weight is not policy.offset]
        optimizer = torch.optim.Adam(
            [{"params": weights}, {"params": [policy.offset]}], betas=_BETAS, fused=True
        )
        # A larger budget goes equally to more steps and to less noise in each.
        batch_size = max(_SMALLEST_BATCH, _GROUP_SIZE * round(sqrt(episodes) / 12))

        def steps(done: int) -> Iterator[bool]:
            rng = np.random.default_rng(seed)
            plan = plan_batches(
                problems,
                episodes=episodes,
                checkpoints=checkpoints,
                batch_size=batch_size,
                group_size=_GROUP_SIZE,
                rng=rng,
            )
            # None stands for a checkpoint. Steps that are done still draw their random numbers.
            for step, batch in enumerate(each for batches in plan for each in (*batches, None)):
                if batch is not None:
                    memory = self.persistence * generations
                    stream = exploration_noise(len(batch), policy.offset.shape, memory, rng)
                    noise = np.array(list(islice(stream, generations)), np.float32)
                    if step >= done:
                        self._learn(policy, optimizer, self._explore(policy, batch, noise))
                if step >= done:
                    yield batch is None

        return Training(steps, lambda: policy, {"policy": policy, "optimizer": optimizer})

    def _learn(self, policy: P, optimizer: torch.optim.Optimizer, experience: Experience) -> None:
        rates = (self.learning_rate, self.offset_rate)
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * (1 - experience.batch.spent)
        for loss in self.losses(policy, experience):
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(policy.parameters(), self.max_gradient_norm)
            optimizer.step()
        policy.standardiser.observe(torch.from_numpy(experience.states))

    @torch.no_grad()
    def _explore(self, policy: Policy, batch: Batch, noise: NDArray[np.float32]) -> Experience:
        """`noise` has a row for each generation."""
        fall = (_LAST_DEVIATION - _FIRST_DEVIATION) * batch.spent
        policy.least_deviation = _FIRST_DEVIATION + fall
        drawn: list[Tensor] = []
        memory = None

        def act(states: NDArray[np.float32], rewards: NDArray[np.float32]) -> NDArray[np.int64]:
            nonlocal memory
            outputs, memory = policy(states[:, None], memory)
            drawn.append(policy.draw(outputs[:, 0], torch.from_numpy(noise[len(drawn)])))
            return policy.bins(drawn[-1])

        done = Episodes(policy.algorithm, batch.problems, batch.seeds, len(noise)).run(act)
        return Experience(batch, done.states, torch.stack(drawn, dim=1), done.rewards.astype(float))


def exploration_noise(
    episodes: int, shape: Sequence[int], memory: float, rng: np.random.Generator
) -> Iterator[NDArray[np.float64]]:
    """Standard normal numbers for each generation, correlated over `memory` generations.

    One generation's action moves the result far less than chance does, so noise that is drawn anew
    each time teaches little. Neighbouring episodes get opposite noise.
    """
    kept = np.exp(-1 / memory)
    half = (-(-episodes // 2), *shape)
    noise = rng.standard_normal(half)
    while True:
        yield np.stack([noise, -noise], axis=1).reshape(-1, *shape)[:episodes]
        noise = kept * noise + sqrt(1 - kept**2) * rng.standard_normal(half)


def reinforce(policy: Policy, experience: Experience, returns: NDArray[np.float64]) -> Tensor:
    outputs, _ = policy(experience.states)
    log_probabilities = policy.log_probability(outputs, experience.actions)
    return -(experience.advantages(returns) * log_probabilities).mean()


def whole_returns(policy: Policy, experience: Experience) -> Iterator[Tensor]:
    """Credits each action with its episode's return.

    Not standardised, so that each problem weighs as it does in the mean return.
    """
    lead = torch.from_numpy(experience.batch.centred(experience.rewards.sum(axis=1)))
    outputs, _ = policy(experience.states)
    yield -(lead[:, None] * policy.log_probability(outputs, experience.actions)).mean()
