"""Finished episodes, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Trajectories:
    states: NDArray[np.float32]  # (episodes, generations, 9), each seen before its action
    actions: NDArray[np.uint8]  # (episodes, generations, K)
    rewards: NDArray[np.float32]  # (episodes, generations)
    # (episodes, generations + 1): the best cost so far, less the optimum where that is known.
    # Column 0 is the first population's.
    errors: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, episodes: slice | NDArray[np.int64]) -> "Trajectories":
        return Trajectories(*(getattr(self, part.name)[episodes] for part in fields(self)))

    @property
    def returns(self) -> NDArray[np.float64]:
        """Each episode's summed rewards. Unlike Perf, they need no known optimum."""
        return self.rewards.sum(axis=1, dtype=float)

    @property
    def perf(self) -> NDArray[np.float64]:
        """The paper's score of each episode: the share of its first error that it removed."""
        return 1 - self.errors[:, -1] / self.errors[:, 0]


def joined(batches: Sequence[Trajectories]) -> Trajectories:
    names = [part.name for part in fields(Trajectories)]
    return Trajectories(*(np.concatenate([getattr(b, name) for b in batches]) for name in names))
