"""Trains a controller that learns from episodes of its own."""

from collections.abc import Callable
from typing import Any

from optverify.studies.qmamba.recipes.choose import choose
from optverify.studies.qmamba.recipes.seeds import one_seed
from qmamba.controller import Controller
from qmamba.problems import TRAINING, bbob
from qmamba.selection import Training


def make(
    trainer: Callable[..., Training],
    algorithm: str,
    episodes: int,
    generations: int,
    checkpoints: int,
    selection_runs: int,
    seed: int,
) -> tuple[dict[str, Any], Controller]:
    problems = [bbob(function) for function in TRAINING]
    # A trial first, so that no method's time holds imports or compilation.
    list(trainer(algorithm, problems, generations=2, episodes=12, checkpoints=1, seed=0))
    training = trainer(
        algorithm,
        problems,
        generations=generations,
        episodes=episodes,
        checkpoints=checkpoints,
        seed=one_seed(seed, "training"),
    )
    return choose(training, seed, generations, selection_runs)
