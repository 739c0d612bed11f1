"""The paper's whole recipe in one call: teachers, a mixed data set, then Q-Mamba."""

from collections.abc import Iterator, Sequence
from numbers import Integral

import numpy as np
import torch

from qmamba.actions import choices
from qmamba.controller import Controller
from qmamba.controls import RandomControl
from qmamba.dataset import collect
from qmamba.problems import TRAINING, VALIDATION, Problem, bbob
from qmamba.registry import ONLINE, trainer
from qmamba.selection import best_checkpoint
from qmamba.trajectories import joined

CHECKPOINTS = 5
VALIDATION_RUNS = 8
MOST_DECISIONS = 10**8  # trajectories × generations; twenty times the paper's, and about 7 GB


def train(
    algorithm: str = "alg0",
    problems: Sequence[Problem] | None = None,
    validation: Sequence[Problem] | None = None,
    *,
    generations: int = 50,
    teacher_episodes: int = 1500,
    trajectories: int = 2000,
    updates: int = 1000,
    batch_size: int = 16,
    seed: int = 0,
    device: str = "cpu",
) -> Controller:
    """Trains Q-Mamba on `problems`, and returns the checkpoint that does best on `validation`.

    By default both are BBOB functions. With problems of your own and no `validation`, checkpoints
    are chosen on fresh runs of those problems.
    """
    choices(algorithm)
    torch.zeros(1, device=device)  # a wrong device fails now, not after the teachers' training
    for name, count, least in (
        ("generations", generations, 1),
        ("teacher_episodes", teacher_episodes, 1),
        ("trajectories", trajectories, 2),
        ("updates", updates, 1),
        ("batch_size", batch_size, 1),
        ("seed", seed, 0),
    ):
        if not isinstance(count, Integral) or count < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {count!r}")
    if trajectories * generations > MOST_DECISIONS:
        raise ValueError(f"trajectories × generations must be at most {MOST_DECISIONS:,}")
    if validation is None:
        validation = [bbob(f) for f in VALIDATION] if problems is None else problems
    if problems is None:
        problems = [bbob(f) for f in TRAINING]
    for name, given in ("problems", problems), ("validation", validation):
        if not len(given) or not all(isinstance(problem, Problem) for problem in given):
            raise ValueError(f"{name} must be a list of at least one qmamba.Problem")

    seeds = iter(np.random.default_rng(seed).integers(2**31, size=32).tolist())
    runs = [next(seeds) for _ in range(VALIDATION_RUNS)]

    def best(method: str, material: object, **budget: object) -> Controller:
        checkpoints: Iterator[Controller] = trainer(method)(
            algorithm, material, checkpoints=CHECKPOINTS, seed=next(seeds), **budget
        )
        return best_checkpoint(checkpoints, validation, runs, generations).controller

    teachers = [
        best(method, problems, generations=generations, episodes=teacher_episodes)
        for method in ONLINE
    ]
    halves = [
        collect(controllers, problems, trajectories // 2, generations, next(seeds))
        for controllers in (teachers, [RandomControl(algorithm)])
    ]
    return best("q-mamba", joined(halves), updates=updates, batch_size=batch_size, device=device)
