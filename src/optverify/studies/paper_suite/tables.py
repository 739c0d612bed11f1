"""The raw rows of a run: gathered, and read back whole."""

from typing import Any

import pandas as pd

from optverify.storage.tables import Tables, require_rows
from optverify.studies.base import Rows
from optverify.studies.paper_suite.execute import planned
from optverify.studies.paper_suite.oracle import Instance
from optverify.studies.paper_suite.study import RUNS, PaperSuite

INSTANCE = list(Instance._fields)


def gather(study: PaperSuite, rows: Rows) -> tuple[Tables, dict[str, Any]]:
    runs = pd.DataFrame(rows["runs"])
    totals = runs.groupby(["solver", "n"], sort=False)[["evaluations", "seconds"]].sum()
    tables = {RUNS: runs.drop(columns="seconds"), "seconds": totals.round(2).reset_index()}
    return tables, {"cpu_seconds": round(runs.seconds.sum(), 1)}


def read_runs(study: PaperSuite) -> pd.DataFrame:
    grid, runs = study.settings, study.table(RUNS).astype({"error": "string"}).fillna({"error": ""})
    expected = (
        (solver, *instance, budget)
        for solver, n in grid.jobs()
        for instance, budget in planned(n, grid.strides(solver, n), grid.channels, grid.seeds)
    )
    complete = runs.dropna(subset=["start", "queried", "returned"])
    require_rows(str(study.path(RUNS)), complete[["solver", *INSTANCE, "budget"]], expected)
    return runs
