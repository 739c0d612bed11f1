"""Scoring a controller, and keeping its best checkpoint."""

import copy
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from qmamba.controller import Controller
from qmamba.problems import Problem
from qmamba.rollout import rollout
from qmamba.trajectories import Trajectories


@dataclass(frozen=True)
class Selection:
    controller: Controller
    scores: list[float]  # each checkpoint's mean Perf
    training_seconds: float  # CPU time, without the scoring


def evaluate(
    controller: Controller, problems: Sequence[Problem], seeds: Sequence[int], generations: int
) -> Trajectories:
    """Every problem with every seed, one problem after another."""
    repeated = [problem for problem in problems for _ in seeds]
    return rollout(controller, repeated, list(seeds) * len(problems), generations)


def best_checkpoint(
    checkpoints: Iterator[Controller],
    problems: Sequence[Problem],
    seeds: Sequence[int],
    generations: int,
) -> Selection:
    scores: list[float] = []
    seconds, began = 0.0, time.process_time()
    for live in checkpoints:
        seconds += time.process_time() - began
        candidate = copy.deepcopy(live).cpu()
        scores.append(float(evaluate(candidate, problems, seeds, generations).perf.mean()))
        if scores[-1] == max(scores):
            best = candidate
        began = time.process_time()
    return Selection(best, scores, seconds)
