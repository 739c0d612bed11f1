"""Lets a controller, not retrained, evolve the weights of a MuJoCo policy."""

from typing import Any  # noqa: I001  (sort with the next record: the order is in its fingerprint)

from qmamba.neuroevolution import control_problem

from optverify.studies.qmamba.recipes.seeds import run_seeds
from qmamba.controller import Controller
from qmamba.rollout import rollout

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
