"""Runs one job, and writes all that the tables need of it."""

import base64
from pathlib import Path

import torch

from optverify.storage.files import write_json
from optverify.studies.qmamba.plan import Job
from optverify.studies.qmamba.settings import MAIN
from optverify.studies.qmamba.workshop import Workshop, recipe_of


def run_job(job: Job, cache: Path, output: Path) -> None:
    torch.set_num_threads(1)  # sums then round the same way whatever --cores is
    # Keys and code are both read now, so that an edit during a long job cannot part them.
    for piece in job.pieces:
        _ = piece.key, recipe_of(piece)
    workshop, rows = Workshop(cache), []
    for piece in job.pieces:
        row = {"algorithm": job.algorithm, "method": piece.name, "seed": job.seed}
        row |= {"recipe": piece.recipe, **workshop.facts(piece)}
        if (piece.recipe, piece.name) == ("offline", MAIN):
            # A copy, since the cache may be deleted before the tables are gathered.
            row["controller"] = base64.b64encode(workshop.file(piece).read_bytes()).decode()
        rows.append(row)
    write_json(output, rows)
