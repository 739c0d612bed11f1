"""Picks each method's settings from its grid, by the same rule for all."""

import json
from pathlib import Path

import yaml

from optverify.storage.files import read_json
from optverify.studies.stage2.tables import job_rows, write_table


def choose_settings(job_files: list[Path], table: Path, chosen: Path) -> None:
    """By the retrained recommendation's validation accuracy, so test images play no part."""
    runs = job_rows([read_json(path) for path in job_files], "budgets")
    accuracy = runs.groupby(["method", "settings"], sort=False).reference_accuracy
    grid = accuracy.agg(validation_accuracy="mean", standard_error="sem").reset_index()
    write_table(grid, table)
    best = grid.loc[grid.groupby("method", sort=False).validation_accuracy.idxmax()]
    settings = dict(zip(best.method, map(json.loads, best.settings), strict=True))
    chosen.write_text(yaml.safe_dump({"method_settings": settings}, default_flow_style=None))
