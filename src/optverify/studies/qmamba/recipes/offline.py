"""Trains a controller on collected trajectories."""

from collections.abc import Callable
from typing import Any

from optverify.studies.qmamba.recipes.choose import choose
from optverify.studies.qmamba.recipes.seeds import one_seed
from qmamba.controller import Controller
from qmamba.dataset import mixed
from qmamba.selection import Training
from qmamba.trajectories import Trajectories, joined


def make(
    trainer: Callable[..., Training],
    taught: list[Trajectories],
    explored: list[Trajectories],
    algorithm: str,
    share: float,
    count: int,
    options: dict[str, Any],
    generations: int,
    checkpoints: int,
    selection_runs: int,
    seed: int,
) -> tuple[dict[str, Any], Controller]:
    data = mixed(joined(taught), joined(explored), share, count)
    # A trial first, so that no method's time holds imports or compilation.
    trial = options | {"updates": 1, "batch_size": 2}
    list(trainer(algorithm, data[:2], checkpoints=1, seed=0, **trial))
    training = trainer(
        algorithm, data, checkpoints=checkpoints, seed=one_seed(seed, "training"), **options
    )
    return choose(training, seed, generations, selection_runs)
