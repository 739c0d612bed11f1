"""Trains a controller on log error, and on more instances and dimensions than the paper's."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from qmamba.controller import Controller
from qmamba.problems import VALIDATION, bbob
from qmamba.stages import Setup, train_online

# Of the paper's 16 training functions. On most of the rest, control changes little but the cost.
FUNCTIONS = (1, 4, 11, 12, 13, 14, 17, 18, 20, 22)
DIMENSIONS = (5, 10, 20)
INSTANCES = range(2, 12)  # the study scores on the first


def make(
    method: str, episodes: int, folder: Path, **setup: Any
) -> tuple[dict[str, Any], Controller]:
    varied = [bbob(*which) for which in product(FUNCTIONS, DIMENSIONS, INSTANCES)]
    problems = [replace(problem, log_reward=True) for problem in varied]
    validation = [replace(bbob(f), log_reward=True) for f in VALIDATION]
    given = Setup(**setup, problems=problems, validation=validation)
    chosen = train_online(given, method, episodes=episodes, folder=folder)
    return {"training_seconds": chosen.training_seconds}, chosen.controller
