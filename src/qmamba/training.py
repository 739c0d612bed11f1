"""The paper's whole recipe in one call: teachers, a mixed data set, then Q-Mamba."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from qmamba.actions import choices
from qmamba.arguments import check_counts
from qmamba.controller import Controller
from qmamba.controls import RandomControl
from qmamba.dataset import collect
from qmamba.problems import TRAINING, VALIDATION, Problem, bbob
from qmamba.registry import ONLINE, trainer
from qmamba.selection import best_checkpoint, evaluate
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
    check_counts(0, seed=seed)
    check_counts(1, generations=generations, teacher_episodes=teacher_episodes)
    check_counts(1, updates=updates, batch_size=batch_size)
    check_counts(2, trajectories=trajectories)
    if trajectories * generations > MOST_DECISIONS:
        raise ValueError(f"trajectories × generations must be at most {MOST_DECISIONS:,}")
    if validation is None:
        validation = [bbob(f) for f in VALIDATION] if problems is None else problems
    if problems is None:
        problems = [bbob(f) for f in TRAINING]
    for name, given in ("problems", problems), ("validation", validation):
        if not isinstance(given, Sequence) or {type(problem) for problem in given} != {Problem}:
            raise ValueError(f"{name} must be a list of at least one qmamba.Problem")

    seeds = iter(np.random.default_rng(seed).integers(2**31, size=32).tolist())
    runs = [next(seeds) for _ in range(VALIDATION_RUNS)]
    for problem in validation:
        _check_scorable(problem, algorithm, runs)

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


def _check_scorable(problem: Problem, algorithm: str, runs: list[int]) -> None:
    """Perf is a share of the first population's error, so that must be known and above 0."""
    if problem.optimum is None:
        raise ValueError(
            f"{problem.name} is to score checkpoints, so it needs an `optimum`: "
            "its least cost, or a bound below that"
        )
    first = evaluate(RandomControl(algorithm), [problem], runs, 1).errors[:, 0]
    if np.isinf(first).any():
        raise ValueError(f"{problem.name} gave no finite cost for a whole population")
    if not first.all():
        raise ValueError(f"{problem.name} is too easy: random points reach its `optimum`")
