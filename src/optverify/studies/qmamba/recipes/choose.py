"""Every method's checkpoint is chosen in the same way, without the test functions."""

from typing import Any

from optverify.studies.qmamba.recipes.seeds import run_seeds
from qmamba.controller import Controller
from qmamba.problems import VALIDATION, bbob
from qmamba.selection import Training, best_checkpoint


def choose(
    checkpoints: Training, seed: int, generations: int, selection_runs: int
) -> tuple[dict[str, Any], Controller]:
    problems = [bbob(function) for function in VALIDATION]
    seeds = run_seeds(seed, "selecting", selection_runs)
    chosen = best_checkpoint(checkpoints, problems, seeds, generations)
    facts = {
        "scores": [float(score) for score in chosen.scores],
        "training_seconds": chosen.training_seconds,
    }
    return facts, chosen.controller
