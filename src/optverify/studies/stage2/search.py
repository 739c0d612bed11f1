"""One method's search in one scenario. The method proposes; the task does all the scoring."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from optverify.methods.base import Method
from optverify.tasks.images.settings import Scenario
from optverify.tasks.images.task import Task
from optverify.tasks.images.trainings import Training, Trainings
from tobyqa.arrays import Array

RETRAININGS = 3
Row = dict[str, Any]


@dataclass
class Findings:
    """Rows for the tables of the same names."""

    trials: list[Row]
    budgets: list[Row]
    trainings: list[Row]


def training_row(training: Training) -> Row:
    return {"training": training.key, "device": training.device, "seconds": training.seconds}


def search(
    make_method: Callable[[Array, int, int], Method],
    task: Task,
    scenario: Scenario,
    budgets: list[int],
    trainings: Trainings,
) -> Findings:
    method = make_method(task.start.copy(), task.settings.trials, task.stream_seed("search"))
    found = Findings([], [], [])
    points: list[Array] = []
    answers = {}
    for trial in range(task.settings.trials):
        now = task.time(scenario, trial)
        began = time.thread_time()
        point = np.array(method.ask(now), dtype=float)
        thinking = time.thread_time() - began
        if point.shape != task.start.shape or not ((point >= 0) & (point <= 1)).all():
            raise ValueError(f"{type(method).__name__} asked for {point}, outside the unit cube")
        points.append(point)

        seed = task.stream_seed("trial", trial)
        training = trainings.get(task, point, seed, task.trial_conditions(trial))
        observed = training.scores[scenario]
        began = time.thread_time()
        method.tell(point.copy(), now, observed.loss)
        thinking += time.thread_time() - began

        answer = task.start if np.isnan(method.losses).all() else method.recommend()
        answers[trial + 1] = np.array(answer)
        same = np.flatnonzero(np.abs(np.array(points) - answer).max(axis=1) < 1e-9)
        found.trainings.append(training_row(training))
        found.trials.append(
            {
                "trial": trial,
                "time": now,
                **vars(task.hyperparameters(point)),
                "loss": observed.loss,
                "accuracy": observed.accuracy,
                "failed": bool(np.isnan(observed.loss)),
                "reference_loss": training.scores["reference"].loss,
                "incumbent": int(same[0]) if same.size else None,
                "optimizer_seconds": thinking,
            }
        )
    for budget in budgets:
        row, retrained = _retrain(answers[budget], task, scenario, trainings)
        found.budgets.append({"budget": budget, **row})
        found.trainings += map(training_row, retrained)
    return found


def _retrain(
    answer: Array, task: Task, scenario: Scenario, trainings: Trainings
) -> tuple[Row, list[Training]]:
    """Fresh seeds, so that a lucky trial earns nothing."""
    retrained = [
        trainings.get(task, answer, task.stream_seed("retraining", i), task.final_conditions())
        for i in range(RETRAININGS)
    ]
    row = {
        "test_accuracy": np.mean([t.scores[scenario].accuracy for t in retrained]),
        "test_loss": np.mean([t.scores[scenario].loss for t in retrained]),
        "reference_accuracy": np.mean([t.scores["reference"].accuracy for t in retrained]),
        **vars(task.hyperparameters(answer)),
    }
    return row, retrained
