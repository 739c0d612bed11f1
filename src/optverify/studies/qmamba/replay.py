"""Scores the kept controllers again. A training takes too long to repeat."""

from typing import Any

import numpy as np
import torch

from optverify.stats.replay import Replayed, sample_repeats
from optverify.studies.qmamba.recipes.evaluate import ERROR_FLOOR
from optverify.studies.qmamba.settings import CONTROLLER_FILE, MAIN, controller_name
from optverify.studies.qmamba.study import QMamba
from qmamba.problems import bbob
from qmamba.selection import evaluate
from qmamba.stages import run_seeds
from qmamba.storage import load

TOLERANCE = 0.01  # of log₁₀ of the error, averaged over the runs


def replay(study: QMamba) -> Replayed:
    torch.set_num_threads(1)
    settings, scores = study.settings, study.table("scores")

    def repeats(row: dict[str, Any]) -> bool:
        controller = load(study.root / CONTROLLER_FILE.format(row["file"]))
        seeds = run_seeds(row["seed"], "evaluating", settings.runs)
        problems = [bbob(int(row["function"][1:]))]
        errors = evaluate(controller, problems, seeds, settings.generations).errors[:, -1]
        return bool(
            abs(np.log10(errors.clip(min=ERROR_FLOOR)).mean() - row["log_error"]) < TOLERANCE
        )

    scores = scores.assign(file=list(map(controller_name, scores.algorithm, scores.method)))
    kept = scores.seed == scores.file.map(study.provenance["controller_seeds"])
    rows = scores[kept].to_dict("records")
    return {"the kept controllers": sample_repeats(MAIN, rows, repeats), "the trainings": None}
