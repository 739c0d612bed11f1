"""DT, DeMa, QDT and QT: sequence models that imitate actions, prompted with a high return."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmamba.actions import BINS, FEATURES
from qmamba.controller import Actor
from qmamba.offline.attention import Attention
from qmamba.offline.critic import TEMPERATURE, Critic, critic_loss, mean_q
from qmamba.offline.learner import Learner, taken
from qmamba.offline.mamba import Mamba

TARGET_RETURN = 1.0
Q_WEIGHT = 1.0  # QT's η


class DecisionTransformer(Learner):
    """Reads (return to go, state, action) for each generation, and predicts from the state."""

    BACKBONE: type[Attention | Mamba] = Attention
    WIDTH = 16

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        parameters = len(self.choices)
        self.embed_return = nn.Linear(1, self.WIDTH)
        self.embed_state = nn.Linear(FEATURES, self.WIDTH)
        self.embed_action = nn.Linear(parameters, self.WIDTH)
        self.embed_time = nn.Linear(1, self.WIDTH)
        self.backbone = self.BACKBONE(self.WIDTH)
        self.head = nn.Linear(self.WIDTH, parameters * BINS)

    def forward(self, returns: Tensor, states: Tensor, actions: Tensor) -> Tensor:
        """(batch, generations, K, BINS): the log-probability of each bin."""
        generations = states.shape[1]
        time = self._time(torch.arange(generations, device=states.device), generations)
        parts = *self._prompt(returns, states), self._action(actions)
        tokens = (torch.stack(parts, 2) + time[:, None]).flatten(1, 2)
        return self._policy(self.backbone(tokens)[:, 1::3])

    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        return -taken(self(returns_to_go(rewards), states, actions), actions).mean()

    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        device = self.centre.device
        with torch.no_grad():
            step = self.backbone.stepper(episodes, 3 * generations)
            times = iter(self._time(torch.arange(generations, device=device), generations))
        wanted = torch.full((episodes,), TARGET_RETURN, device=device)

        @torch.no_grad()
        def act(states: NDArray[np.float32], rewards: NDArray[np.float32]) -> NDArray[np.int64]:
            time = next(times)
            wanted.sub_(torch.as_tensor(rewards, device=device)).clamp_(min=0)
            goal, state = self._prompt(wanted, torch.as_tensor(states, device=device))
            step(goal + time)
            bins = self._policy(step(state + time)).argmax(-1)
            step(self._action(bins) + time)
            return bins.cpu().numpy()

        return act

    def _time(self, generation: Tensor, generations: int) -> Tensor:
        return self.embed_time(generation[:, None] / generations)

    def _prompt(self, returns: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        return self.embed_return(returns[..., None]), self.embed_state(self.standardised(states))

    def _action(self, bins: Tensor) -> Tensor:
        return self.embed_action(bins / (bins.new_tensor(self.choices) - 1))

    def _policy(self, hidden: Tensor) -> Tensor:
        return (self.head(hidden).unflatten(-1, (-1, BINS)) + self.barred).log_softmax(-1)


class DecisionMamba(DecisionTransformer):
    BACKBONE = Mamba
    WIDTH = 14


class WithCritic(DecisionTransformer):
    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.critic = Critic(len(self.choices))


class QDT(WithCritic):
    """Imitates under returns that the critic has raised wherever it knows a better future."""

    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        value, advantages = self.critic(self.standardised(states))
        worth = mean_q(value, advantages, (advantages / TEMPERATURE + self.barred).softmax(-1))
        policy = self(relabelled(rewards, worth.detach()), states, actions)
        criticism = critic_loss(value, advantages, worth, actions, rewards, self.barred)
        return criticism - taken(policy, actions).mean()


class QT(WithCritic):
    """Imitates, and leans towards the actions that the critic rates highly."""

    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        value, advantages = self.critic(self.standardised(states))
        policy = self(returns_to_go(rewards), states, actions)
        worth = mean_q(value.detach(), advantages.detach(), policy.exp())
        criticism = critic_loss(value, advantages, worth, actions, rewards, self.barred)
        gain = worth.mean() / worth.detach().abs().mean().clamp(min=1e-6)
        return criticism - taken(policy, actions).mean() - Q_WEIGHT * gain


def returns_to_go(rewards: Tensor) -> Tensor:
    return rewards.flip(1).cumsum(1).flip(1)


def relabelled(rewards: Tensor, values: Tensor) -> Tensor:
    """R_t = r_t + max(R_(t+1), V_(t+1)), with nothing after the last generation."""
    plain = returns_to_go(rewards)
    surplus = nn.functional.pad((values - plain)[:, 1:], (0, 1))
    return plain + surplus.flip(1).cummax(1).values.flip(1)
