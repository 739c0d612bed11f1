"""Runs one job, and gives all that the tables need of it."""

import base64
from typing import Any

import torch

from optverify.studies.base import Rows
from optverify.studies.qmamba.products import Products, recipe_of
from optverify.studies.qmamba.settings import KEPT
from optverify.studies.qmamba.study import QMamba


def run(study: QMamba, work: dict[str, Any]) -> Rows:
    job = study.batches.jobs[work["name"]]
    torch.set_num_threads(1)  # sums then round the same way whatever --cores is
    # Keys and code are both read now, so that an edit during a long job cannot part them.
    for step in job.steps:
        _ = step.key, recipe_of(step)
    products, rows = Products(study.cache / "qmamba"), []
    for step in job.steps:
        row = {"algorithm": job.algorithm, "method": step.name, "seed": job.seed}
        row |= {"recipe": step.recipe, **products.facts(step)}
        if step.learner and step.name in KEPT:
            # A copy, since the cache may be deleted before the tables are gathered.
            row["controller"] = base64.b64encode(products.file(step).read_bytes()).decode()
        rows.append(row)
    return {"steps": rows}
