"""Measures the drift and the training noise themselves, apart from any search.

A few fixed networks are each scored on the validation data of every moment.
"""

import numpy as np
from scipy.stats import qmc

from optverify.studies.stage2.search import Row, training_row
from optverify.tasks.images.settings import SCENARIOS
from optverify.tasks.images.task import Task
from optverify.tasks.images.trainings import Trainings

CENTRE_REPEATS = 3
RANDOM_CONFIGURATIONS = 8
MOST_MOMENTS = 7


def probe(task: Task, trainings: Trainings) -> dict[str, list[Row]]:
    trials = np.unique(np.linspace(0, task.settings.trials - 1, MOST_MOMENTS).round()).astype(int)
    moments = {(s, task.time(s, trial)): trial for s in SCENARIOS for trial in trials.tolist()}
    conditions = {f"{s} {time}": task.validation(s, trial) for (s, time), trial in moments.items()}
    centre = np.full((CENTRE_REPEATS, len(task.start)), 0.5)
    spread = qmc.LatinHypercube(len(task.start), seed=task.rng("probe")).random(
        RANDOM_CONFIGURATIONS
    )
    tables: dict[str, list[Row]] = {"probe": [], "trainings": []}
    for network, point in enumerate(np.vstack([centre, spread])):
        training = trainings.get(task, point, task.stream_seed("probe", network), conditions)
        tables["trainings"].append(training_row(training))
        tables["probe"] += [
            {
                "seed": task.seed,
                "network": network,
                "centre": network < CENTRE_REPEATS,
                "scenario": scenario,
                "time": time,
                **vars(score),
            }
            for (scenario, time), score in zip(moments, training.scores.values(), strict=True)
        ]
    return tables
