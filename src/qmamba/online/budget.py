"""How a budget of episodes is spent: in batches of groups, between checkpoints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from qmamba.problems import Problem

_FIRST_SEED = 2**32  # far above any seed that a person would pick for an evaluation


@dataclass(frozen=True)
class Batch:
    """The episodes of a group share a problem and a seed, so they differ by their actions alone."""

    problems: list[Problem]
    seeds: list[int]
    groups: NDArray[np.int64]  # of each episode, counting up from 0
    spent: float  # the share of the budget that went before this batch

    def __len__(self) -> int:
        return len(self.seeds)

    def group_means(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """For each episode, along the first axis, the mean over its group."""
        together = self.groups[:, None] == self.groups
        return together / together.sum(axis=1, keepdims=True) @ values

    def centred(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values - self.group_means(values)


def plan_batches(
    problems: Sequence[Problem],
    *,
    episodes: int,
    checkpoints: int,
    batch_size: int,
    group_size: int,
    rng: np.random.Generator,
) -> Iterator[list[Batch]]:
    """The batches that lead up to each checkpoint. Sizes bend so that the budget is met exactly."""
    if not problems:
        raise ValueError("training needs at least one problem")
    if episodes < 1 or checkpoints < 1:
        raise ValueError(
            f"episodes and checkpoints must be at least 1, not {episodes} and {checkpoints}"
        )
    cycle = _shuffled_cycle(problems, rng)
    for start, stop in pairwise(episodes * k // checkpoints for k in range(checkpoints + 1)):
        batches = []
        for first, last in pairwise(_even_splits(start, stop, batch_size)):
            sizes = np.diff(_even_splits(first, last, group_size))
            groups = np.repeat(np.arange(len(sizes)), sizes)
            drawn = [next(cycle) for _ in sizes]
            seeds = rng.integers(_FIRST_SEED, 2**62, len(sizes))[groups].tolist()
            batches.append(Batch([drawn[g] for g in groups], seeds, groups, first / episodes))
        yield batches


def _shuffled_cycle(problems: Sequence[Problem], rng: np.random.Generator) -> Iterator[Problem]:
    while True:
        yield from (problems[k] for k in rng.permutation(len(problems)))


def _even_splits(start: int, stop: int, size: int) -> list[int]:
    """Ends of nearly equal pieces of about this size."""
    pieces = max(1, round((stop - start) / size))
    return sorted({start + (stop - start) * k // pieces for k in range(pieces + 1)})
