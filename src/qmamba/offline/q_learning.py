"""A Q-function that decides one parameter at a time, and its conservative loss."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmamba.actions import BINS, FEATURES, TOKEN_BITS, Actor
from qmamba.offline.learner import DISCOUNT, Backbone, Learner, next_values, taken
from qmamba.trajectories import Trajectories

START = 2**TOKEN_BITS - 1  # the token 11111, which opens every generation
_DIGITS = (torch.arange(START + 1)[:, None] >> torch.arange(TOKEN_BITS).flip(0) & 1).float()


def binary(bins: Tensor) -> Tensor:
    """Most significant digit first."""
    return nn.functional.embedding(bins, _DIGITS.to(bins.device))


class DecomposedQ(Learner):
    """`conservatism` is the paper's λ, and `last_weight` its β."""

    reward_unit: Tensor

    def __init__(
        self,
        algorithm: str,
        embedding: nn.Module,
        backbone: Backbone,
        width: int,
        conservatism: float = 1.0,
        last_weight: float = 10.0,
    ) -> None:
        super().__init__(algorithm)
        self.conservatism, self.last_weight = conservatism, last_weight
        self.embedding, self.backbone = embedding, backbone
        # Says which parameter is being decided. Counting that from START takes long to learn.
        self.places = nn.Parameter(torch.randn(len(self.choices), width))
        output = nn.Linear(32, BINS)
        nn.init.zeros_(output.weight)
        nn.init.zeros_(output.bias)
        self.head = nn.Sequential(nn.Linear(width, 32), nn.LeakyReLU(), output)
        # The unit of Q. It changes no optimum of the loss, but lifts Q above AdamW's noise.
        self.register_buffer("reward_unit", torch.ones(()))

    def fit_scales(self, data: Trajectories) -> None:
        super().fit_scales(data)
        self.reward_unit.fill_(float(np.sqrt(np.mean(data.rewards**2))) or 1.0)

    def forward(self, states: Tensor, actions: Tensor) -> Tensor:
        """(batch, generations, K, BINS): each parameter's Q, given the choices before it."""
        before = nn.functional.pad(actions[..., :-1], (1, 0), value=START)
        seen = self.standardised(states)[:, :, None].expand(*actions.shape, FEATURES)
        tokens = self._tokens(seen, before) + self.places
        return self.head(self.backbone(tokens.flatten(1, 2))).view(*actions.shape, BINS)

    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        within, last, untaken = loss_terms(
            self(states, actions), actions, rewards / self.reward_unit, self.bin_mask
        )
        return (within + self.last_weight * last + self.conservatism * untaken) / 2

    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        with torch.no_grad():
            step = self.backbone.stepper(episodes, generations * len(self.choices))
        device = self.places.device

        @torch.no_grad()
        def act(states: NDArray[np.float32], rewards: NDArray[np.float32]) -> NDArray[np.int64]:
            seen = self.standardised(torch.as_tensor(states, device=device))
            bins = [torch.full((episodes,), START, device=device)]
            for place, count in zip(self.places, self.choices, strict=True):
                q = self.head(step(self._tokens(seen, bins[-1]) + place))
                bins.append(q[:, :count].argmax(-1))
            return torch.stack(bins[1:], -1).cpu().numpy()

        return act

    def _tokens(self, seen: Tensor, before: Tensor) -> Tensor:
        return self.embedding(torch.cat([seen, binary(before)], -1))


def loss_terms(
    q: Tensor, actions: Tensor, rewards: Tensor, bin_mask: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Mean squared errors of the bins taken before the last parameter, at it, and not taken."""
    best = (q.detach() + bin_mask).amax(-1)
    chosen = taken(q, actions)
    within = chosen[..., :-1] - best[..., 1:]
    last = chosen[..., -1] - rewards - DISCOUNT * next_values(best[..., 0])
    untaken = (q.flatten() @ q.flatten() / chosen.numel() - chosen.square().mean()) / (BINS - 1)
    return within.square().mean(), last.square().mean(), untaken
