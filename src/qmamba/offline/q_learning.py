"""Q-Mamba and Q-Transformer: a Q-function that decides one parameter at a time."""

from abc import abstractmethod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmamba.actions import BINS, FEATURES
from qmamba.controller import Actor
from qmamba.offline.attention import Attention
from qmamba.offline.learner import DISCOUNT, Learner, following, taken
from qmamba.offline.mamba import Mamba

BITS = 5
START = 2**BITS - 1  # the token 11111, which opens every generation
TOKEN_WIDTH = FEATURES + BITS


def binary(bins: Tensor) -> Tensor:
    """Most significant digit first."""
    return (bins[..., None] >> torch.arange(BITS - 1, -1, -1, device=bins.device) & 1).float()


class DecomposedQ(Learner):
    def __init__(
        self,
        algorithm: str,
        backbone: Mamba | Attention,
        width: int,
        conservatism: float,
        last_weight: float,
    ) -> None:
        super().__init__(algorithm)
        self.conservatism, self.last_weight = conservatism, last_weight
        self.backbone = backbone
        self.head = nn.Sequential(nn.Linear(width, 32), nn.LeakyReLU(), nn.Linear(32, BINS))

    @abstractmethod
    def embedded(self, tokens: Tensor, parameter: int | slice) -> Tensor:
        """The backbone's input."""

    def forward(self, states: Tensor, actions: Tensor) -> Tensor:
        """(batch, generations, K, BINS): each parameter's Q, given the choices before it."""
        before = nn.functional.pad(actions[..., :-1], (1, 0), value=START)
        seen = self.standardised(states)[:, :, None].expand(*actions.shape, FEATURES)
        tokens = self.embedded(torch.cat([seen, binary(before)], -1), slice(None))
        return self.head(self.backbone(tokens.flatten(1, 2))).view(*actions.shape, BINS)

    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        q = self(states, actions)
        return conservative_loss(
            q, actions, rewards, self.barred, self.conservatism, self.last_weight
        )

    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        with torch.no_grad():
            step = self.backbone.stepper(episodes, generations * len(self.choices))
        device = self.centre.device

        @torch.no_grad()
        def act(states: NDArray[np.float32], rewards: NDArray[np.float32]) -> NDArray[np.int64]:
            seen = self.standardised(torch.as_tensor(states, device=device))
            bins = [torch.full((episodes,), START, device=device)]
            for parameter, count in enumerate(self.choices):
                token = self.embedded(torch.cat([seen, binary(bins[-1])], -1), parameter)
                bins.append(self.head(step(token))[:, :count].argmax(-1))
            return torch.stack(bins[1:], -1).cpu().numpy()

        return act


def conservative_loss(
    q: Tensor,
    actions: Tensor,
    rewards: Tensor,
    barred: Tensor,
    conservatism: float,
    last_weight: float,
) -> Tensor:
    """The paper's three branches, each as a mean over its entries; λ and β are the last two."""
    best = (q.detach() + barred).amax(-1)
    last_target = rewards + DISCOUNT * following(best[..., 0])
    chosen = taken(q, actions)
    within = (chosen[..., :-1] - best[..., 1:]).square().mean()
    last = (chosen[..., -1] - last_target).square().mean()
    untaken = (q.square().sum(-1) - chosen.square()).mean() / (BINS - 1)
    return (within + last_weight * last + conservatism * untaken) / 2


class QMamba(DecomposedQ):
    def __init__(self, algorithm: str, conservatism: float = 1, last_weight: float = 10) -> None:
        super().__init__(algorithm, Mamba(TOKEN_WIDTH), TOKEN_WIDTH, conservatism, last_weight)

    def embedded(self, tokens: Tensor, parameter: int | slice) -> Tensor:
        return tokens


class QTransformer(DecomposedQ):
    WIDTH = 16

    def __init__(self, algorithm: str, conservatism: float = 1, last_weight: float = 10) -> None:
        super().__init__(algorithm, Attention(self.WIDTH), self.WIDTH, conservatism, last_weight)
        self.embedding = nn.Linear(TOKEN_WIDTH, self.WIDTH)
        # Attention knows no order. The time is in the state, so only the parameter needs a code.
        self.places = nn.Parameter(torch.randn(len(self.choices), self.WIDTH))

    def embedded(self, tokens: Tensor, parameter: int | slice) -> Tensor:
        return self.embedding(tokens) + self.places[parameter]
