"""GLEET: attention from each parameter to the state's features, trained by PPO."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from qmamba.actions import FEATURES
from qmamba.online.policy import Policy, perceptron
from qmamba.online.practice import Experience, Trainer

_WIDTH, _HEADS = 16, 4
_DISCOUNT, _LOOKAHEAD = 0.999, 10
_PASSES, _CLIP = 3, 0.1
MODE = 0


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
        self.head = perceptron(_WIDTH, 32, 8)
        self.readout = nn.Parameter(0.03 * torch.randn(*self.offset.shape, 8))
        self.critic = perceptron(FEATURES + 1, 32, 16, 1)
        self.head[-1].weight.data *= 10

    def network(self, inputs: Tensor, memory: None) -> tuple[Tensor, None]:
        tokens = self.embedding(inputs).reshape(-1, 1, _WIDTH) + self.identities
        decoded = self.decoder(tokens, self.encoder(tokens, tokens))
        outputs = torch.einsum("nkh,koh->nko", self.head(decoded), self.readout)
        return outputs.unflatten(0, inputs.shape[:2]), None


def _losses(policy: GLEET, experience: Experience) -> Iterator[Tensor]:
    rewards = torch.from_numpy(experience.rewards).float()
    left = (1 - rewards.cumsum(dim=1) + rewards).clamp(min=0)
    seen = torch.cat([policy.inputs(experience.states), 4 * left.unsqueeze(-1) - 2], dim=-1)
    ahead = nn.functional.pad(rewards, (0, _LOOKAHEAD - 1)).unfold(1, _LOOKAHEAD, 1)
    soon = ahead @ _DISCOUNT ** torch.arange(_LOOKAHEAD)
    old = None
    for _ in range(_PASSES):
        values = left * policy.critic(seen).squeeze(-1).sigmoid()
        later = nn.functional.pad(values.detach(), (0, _LOOKAHEAD))[:, _LOOKAHEAD:]
        returns = soon + _DISCOUNT**_LOOKAHEAD * later
        new = policy.log_probability(policy(experience.states)[0], experience.actions)
        if old is None:
            old = new.detach()
            advantages = experience.advantages(
                (returns - (values if MODE == 0 else left)).detach().numpy()
            )
        ratios = (new - old).exp()
        clipped = ratios.clamp(1 - _CLIP, 1 + _CLIP)
        gain = torch.minimum(ratios * advantages, clipped * advantages).mean()
        yield 10 * (returns - values).square().mean() - gain


train_gleet = Trainer(GLEET, _losses, learning_rate=0.003, persistence=0.3, max_gradient_norm=0.1)
