"""Collects trajectories on the training functions."""

from typing import Any

from optverify.studies.qmamba.recipes.seeds import one_seed
from qmamba.controller import Controller
from qmamba.dataset import collect
from qmamba.problems import TRAINING, bbob
from qmamba.trajectories import Trajectories


def make(
    controllers: list[Controller], source: str, half: int, count: int, generations: int, seed: int
) -> tuple[dict[str, Any], Trajectories]:
    problems = [bbob(function) for function in TRAINING]
    stream = one_seed(seed, f"collecting {source} {half}")
    return {}, collect(controllers, problems, count, generations, stream)
