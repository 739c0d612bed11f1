"""Lets a controller, not retrained, evolve the weights of a MuJoCo policy."""

from typing import Any

from qmamba.controller import Controller
from qmamba.neuroevolution import control_problem
from qmamba.rollout import rollout
from qmamba.stages import run_seeds

POPULATION = 10


def make(
    controllers: list[Controller], task: str, generations: int, steps: int, runs: int, seed: int
) -> tuple[dict[str, Any], None]:
    (controller,) = controllers
    problems = [control_problem(task, steps)] * runs
    seeds = run_seeds(seed, "transferring", runs)
    costs = rollout(controller, problems, seeds, generations, population=POPULATION).errors
    first, best = -costs[:, [0, -1]].mean(axis=0)
    return {"task": task, "first_return": float(first), "best_return": float(best)}, None
