"""The conservative value function that QDT and QT learn beside their policy."""

import torch
from torch import Tensor, nn

from qmamba.actions import BINS, FEATURES
from qmamba.offline.dt import DecisionTransformer
from qmamba.offline.learner import DISCOUNT, next_values, taken

TEMPERATURE = 0.02  # of CQL's soft maximum, on the scale of the advantages
CONSERVATISM = 0.1


class Critic(nn.Module):
    """Q(s, a) = V(s) + Σ A_i(s, a_i), so its maximum and its mean over 16^K actions are exact."""

    def __init__(self, parameters: int) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(FEATURES, 32), nn.ReLU(), nn.Linear(32, 16), nn.ReLU())
        self.value = nn.Linear(16, 1)
        self.advantage = nn.Linear(16, parameters * BINS)

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """V as (batch, generations), and A as (batch, generations, K, BINS)."""
        hidden = self.body(states)
        advantages = TEMPERATURE * self.advantage(hidden).unflatten(-1, (-1, BINS))
        return self.value(hidden).squeeze(-1), advantages


class CriticGuided(DecisionTransformer):
    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.critic = Critic(len(self.choices))


def mean_q(value: Tensor, advantages: Tensor, policy: Tensor) -> Tensor:
    return value + (policy * advantages).sum((-2, -1))


def critic_loss(
    value: Tensor,
    advantages: Tensor,
    expected_q: Tensor,
    actions: Tensor,
    rewards: Tensor,
    bin_mask: Tensor,
) -> Tensor:
    """The Bellman error towards `expected_q`, the value under the policy, and CQL's penalty."""
    chosen = taken(advantages, actions)
    error = value + chosen.sum(-1) - rewards - DISCOUNT * next_values(expected_q.detach())
    softened = TEMPERATURE * torch.logsumexp(advantages / TEMPERATURE + bin_mask, -1)
    return error.square().mean() + CONSERVATISM * (softened - chosen).mean()
