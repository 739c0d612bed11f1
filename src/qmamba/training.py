"""The paper's whole recipe in one call: teachers, a mixed data set, then Q-Mamba."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from qmamba.actions import SHADE_DECISIONS, USUAL_GENERATIONS, choices
from qmamba.arguments import MOST_DECISIONS, check_counts
from qmamba.controller import Controller
from qmamba.controls import RandomControl
from qmamba.problems import TRAINING, VALIDATION, Problem, bbob
from qmamba.registry import ONLINE
from qmamba.selection import evaluate
from qmamba.snapshots import digest
from qmamba.stages import Setup, collect, train_offline, train_online
from qmamba.trajectories import joined


def train(
    algorithm: str = "alg0",
    problems: Sequence[Problem] | None = None,
    validation: Sequence[Problem] | None = None,
    *,
    generations: int | None = None,
    teacher_episodes: int = 1500,
    trajectories: int = 2000,
    updates: int = 1000,
    batch_size: int = 16,
    seed: int = 0,
    device: str = "cpu",
    folder: str | os.PathLike[str] | None = None,
) -> Controller:
    """Trains Q-Mamba on `problems`, and returns the checkpoint that does best on `validation`.

    By default both are BBOB functions. With problems of your own and no `validation`, checkpoints
    are chosen on fresh runs of those problems.

    After a kill, the same call goes on where it stopped. Until it has finished, its progress is
    kept under `folder`, by default `qmamba` in the user's cache folder.
    """
    choices(algorithm)
    if generations is None:
        generations = SHADE_DECISIONS if algorithm == "shade" else USUAL_GENERATIONS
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

    setup = Setup(algorithm, generations, seed, problems=problems, validation=validation)
    budgets = teacher_episodes, trajectories, updates, batch_size, device
    if folder is None:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "qmamba")
    own = Path(folder).expanduser().absolute() / digest(setup, budgets, *_try_problems(setup))

    teachers = [
        train_online(setup, method, episodes=teacher_episodes, folder=own).controller
        for method in ONLINE
    ]
    halves = [
        collect(setup, controllers, trajectories // 2, name=name, folder=own)
        for name, controllers in (("taught", teachers), ("explored", [RandomControl(algorithm)]))
    ]
    chosen = train_offline(
        setup,
        "q-mamba",
        joined(halves),
        updates=updates,
        batch_size=batch_size,
        device=device,
        folder=own,
    )
    shutil.rmtree(own, ignore_errors=True)
    return chosen.controller


def _try_problems(setup: Setup) -> list[np.ndarray]:
    """Runs each problem once. That refuses a bad one early, and tells an edited one from before."""
    problems = [*setup.problems, *setup.validation]
    runs = evaluate(RandomControl(setup.algorithm), problems, [0], setup.generations)
    for problem, errors in zip(problems, runs.errors, strict=True):
        if errors[-1] == np.inf:
            raise ValueError(f"{problem.name} gave no finite cost in a whole run")
    if all(problem.optimum is not None for problem in setup.validation):
        first_errors = runs.errors[len(setup.problems) :, 0]
        if not first_errors.any():
            names = ", ".join(problem.name for problem in setup.validation)
            raise ValueError(f"{names}: too easy, since random points reach the `optimum`")
    return [runs.states, runs.errors]
