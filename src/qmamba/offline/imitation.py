"""A sequence model that imitates actions, and is prompted with a high return."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmamba.actions import BINS, FEATURES, Actor
from qmamba.offline.learner import Backbone, Learner, taken

TARGET_RETURN = 1.0


class Imitator(Learner):
    """Reads (return to go, state, action) for each generation, and predicts from the state."""

    def __init__(self, algorithm: str, backbone: Backbone, width: int) -> None:
        super().__init__(algorithm)
        parameters = len(self.choices)
        self.embed_return = nn.Linear(1, width)
        self.embed_state = nn.Linear(FEATURES, width)
        self.embed_action = nn.Linear(parameters, width)
        self.embed_time = nn.Linear(1, width)
        self.backbone = backbone
        self.head = nn.Linear(width, parameters * BINS)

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
        device = self.bin_mask.device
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
            bins = self.decided(self._policy(step(state + time)))
            step(self._action(bins) + time)
            return bins.cpu().numpy()

        return act

    def decided(self, policy: Tensor) -> Tensor:
        """The median of a continuous parameter, and a choice's mode.

        The mean falls between the teachers and the random policy. Having chosen it, the model takes
        the episode for a random one, and stays in the middle.
        """
        median = (policy.exp().cumsum(-1) < 0.5).sum(-1)
        return torch.where(self.bin_mask[:, -1] == 0, median, policy.argmax(-1))

    def _time(self, generation: Tensor, generations: int) -> Tensor:
        return self.embed_time(generation[:, None] / generations)

    def _prompt(self, returns: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        return self.embed_return(returns[..., None]), self.embed_state(self.standardised(states))

    def _action(self, bins: Tensor) -> Tensor:
        return self.embed_action(bins / (bins.new_tensor(self.choices) - 1))

    def _policy(self, hidden: Tensor) -> Tensor:
        return (self.head(hidden).unflatten(-1, (-1, BINS)) + self.bin_mask).log_softmax(-1)


def returns_to_go(rewards: Tensor) -> Tensor:
    return rewards.flip(1).cumsum(1).flip(1)
