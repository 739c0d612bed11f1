"""GLEET: attention over one token for each parameter, trained by PPO."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmamba.actions import FEATURES
from qmamba.online.policy import Policy, perceptron
from qmamba.online.policy_gradient import Experience, Trainer

_WIDTH, _HEADS = 16, 4
_DISCOUNT, _LOOKAHEAD = 0.999, 10
_PASSES, _CLIP = 3, 0.1
# How far a return trusts the rewards that really followed its 10 steps, rather than the critic. A
# critic that does not know the problem undervalues diversity, and teaches a greedy policy.
_TRACE = 0.8
_CRITIC_WEIGHT = 10


class _Attention(nn.Module):
    """One Transformer layer, in which `queries` read `tokens`."""

    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(_WIDTH, _HEADS, batch_first=True)
        self.feed_forward = perceptron(_WIDTH, _WIDTH, _WIDTH)

    def forward(self, queries: Tensor, tokens: Tensor) -> Tensor:
        queries = queries + self.attention(queries, tokens, tokens)[0]
        return queries + self.feed_forward(queries)


class GLEET(Policy):
    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.embedding = nn.Linear(FEATURES, _WIDTH)
        self.identities = nn.Parameter(torch.randn(len(self.choices), _WIDTH))
        self.encoder = _Attention()
        self.decoder = _Attention()
        self.head = nn.Sequential(nn.Linear(_WIDTH, 32), nn.ReLU(), nn.Linear(32, 8))
        self.readout = nn.Parameter(0.03 * torch.randn(*self.offset.shape, 8))
        self.critic = perceptron(FEATURES + 1, 32, 16, 1)

    def network(self, inputs: Tensor, memory: None) -> tuple[Tensor, None]:
        tokens = self.embedding(inputs).reshape(-1, 1, _WIDTH) + self.identities
        decoded = self.decoder(tokens, self.encoder(tokens, tokens))
        outputs = torch.einsum("nkh,koh->nko", self.head(decoded), self.readout)
        return outputs.unflatten(0, inputs.shape[:2]), None


def _losses(policy: GLEET, experience: Experience) -> Iterator[Tensor]:
    earned = torch.from_numpy(experience.earned).float()
    inputs = policy.standardiser(torch.from_numpy(experience.states))
    seen = torch.cat([inputs, 4 * earned.unsqueeze(-1) - 2], dim=-1)
    for turn in range(_PASSES):
        # The critic tells what share of the remaining reward will be won.
        values = (1 - earned) * policy.critic(seen).squeeze(-1).sigmoid()
        new = policy.log_probability(policy(experience.states)[0], experience.actions)
        if turn == 0:
            old = new.detach()
            returns = traced_returns(experience.rewards, values.detach().numpy())
            advantages = experience.advantages(returns + experience.earned)
        ratios = (new - old).exp()
        clipped = ratios.clamp(1 - _CLIP, 1 + _CLIP)
        gain = torch.minimum(ratios * advantages, clipped * advantages).mean()
        yield _CRITIC_WEIGHT * (torch.from_numpy(returns) - values).square().mean() - gain


def traced_returns(
    rewards: NDArray[np.float64], values: NDArray[np.float32]
) -> NDArray[np.float64]:
    """Ten discounted rewards, then a blend of the critic's value and the next such return."""
    generations = rewards.shape[1]
    discounts = _DISCOUNT ** np.arange(_LOOKAHEAD)
    returns = np.empty_like(rewards)
    for now in reversed(range(generations)):
        later = now + _LOOKAHEAD
        returns[:, now] = rewards[:, now:later] @ discounts[: generations - now]
        if later < generations:
            blend = (1 - _TRACE) * values[:, later] + _TRACE * returns[:, later]
            returns[:, now] += _DISCOUNT**_LOOKAHEAD * blend
    return returns


train_gleet = Trainer(GLEET, _losses, learning_rate=0.002, persistence=0.3, max_gradient_norm=0.1)
