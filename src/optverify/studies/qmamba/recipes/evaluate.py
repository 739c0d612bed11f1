"""Scores a chosen controller, with run seeds that played no part in choosing it."""

from typing import Any

import numpy as np

from qmamba.controller import Controller
from qmamba.problems import TEST, VALIDATION, bbob
from qmamba.selection import evaluate
from qmamba.stages import run_seeds

ERROR_FLOOR = 1e-8  # COCO's final target: a smaller error counts as solved
CURVE_POINTS = 26


def make(
    controllers: list[Controller], generations: int, runs: int, seed: int
) -> tuple[dict[str, Any], None]:
    """A row of means over runs for each function."""
    (controller,) = controllers
    seeds = run_seeds(seed, "evaluating", runs)
    moments = np.unique(np.linspace(0, generations, CURVE_POINTS).round().astype(int))
    facts: dict[str, Any] = {"generations": moments.tolist()}
    for split, functions in {"test": TEST, "validation": VALIDATION}.items():
        problems = [bbob(function) for function in functions]
        episodes = evaluate(controller, problems, seeds, generations)
        perf = episodes.perf.reshape(len(problems), runs).mean(axis=1)
        logs = np.log10(episodes.errors[:, moments].clip(min=ERROR_FLOOR))
        curves = logs.reshape(len(problems), runs, -1).mean(axis=1)
        facts[split] = [
            {"function": problem.name, "perf": float(score), "curve": curve.tolist()}
            for problem, score, curve in zip(problems, perf, curves, strict=True)
        ]
    return facts, None
