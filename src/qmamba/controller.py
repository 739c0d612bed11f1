"""What every controller has in common, learned or not."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from qmamba.actions import Actor, choices


class Controller(nn.Module, ABC):
    """Built from its algorithm's name alone. All that it has learned is in its state_dict."""

    def __init__(self, algorithm: str) -> None:
        super().__init__()
        self.algorithm = algorithm
        self.choices = choices(algorithm)

    @abstractmethod
    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor:
        """A policy with a fresh memory. Any chance in it comes from `rng`."""

    def weights(self) -> dict[str, NDArray[Any]]:
        return {name: part.cpu().contiguous().numpy() for name, part in self.state_dict().items()}

    def exploring(self) -> "Controller":
        """The controller that collects data: one that draws its actions, if this one can."""
        return self
