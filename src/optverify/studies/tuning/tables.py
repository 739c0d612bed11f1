"""Picks each method's settings from its grid, by the same rule for all."""

import json
from typing import Any

import yaml

from optverify.errors import InputError
from optverify.storage.files import replacing
from optverify.storage.tables import Tables
from optverify.studies.base import Rows
from optverify.studies.stage2.measures import losses
from optverify.studies.stage2.tables import answers
from optverify.studies.tuning.study import Tuning


def gather(study: Tuning, rows: Rows) -> tuple[Tables, dict[str, Any]]:
    """Images are tuned by the retrained answer's validation accuracy, so no test image counts."""
    if not rows["budgets"]:
        raise InputError("tuning.grids has a grid for none of the methods that run")
    runs, measures = answers(rows)
    name, sign = ("validation_accuracy", -1) if study.on_images else (measures[0], 1)
    values = runs.reference_accuracy if study.on_images else losses(runs, [name]).value
    groups = values.groupby([runs.method, runs.settings], sort=False)
    grid = groups.agg(**{name: "mean", "standard_error": "sem"}).reset_index()
    best = grid.loc[(sign * grid[name]).groupby(grid.method, sort=False).idxmin()]
    settings = dict(zip(best.method, map(json.loads, best.settings), strict=True))
    with replacing(study.root / "chosen.yaml") as scratch:
        scratch.write_text(yaml.safe_dump({"method_settings": settings}, default_flow_style=None))
    return {"grid": grid}, {}
