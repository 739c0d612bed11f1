"""The raw rows of a run: gathered, and read back whole."""

from typing import Any

import pandas as pd

from optverify.storage.tables import Tables, require_rows
from optverify.studies.base import Rows
from optverify.studies.paper_suite.execute import planned
from optverify.studies.paper_suite.oracle import Instance
from optverify.studies.paper_suite.study import RUNS, PaperSuite

INSTANCE = list(Instance._fields)
KEY = ["solver", *INSTANCE, "budget"]


def gather(study: PaperSuite, rows: Rows) -> tuple[Tables, dict[str, Any]]:
    runs = pd.DataFrame(rows["runs"])
    totals = runs.groupby(["solver", "n"], sort=False)[["evaluations", "seconds"]].sum()
    tables = {RUNS: runs.drop(columns="seconds"), "seconds": totals.round(2).reset_index()}
    return tables, {"cpu_seconds": round(runs.seconds.sum(), 1)}


def read_runs(study: PaperSuite) -> pd.DataFrame:
    runs = study.table(RUNS).astype({"error": "string"}).fillna({"error": ""})
    complete = runs.dropna(subset=["start", "queried", "returned"])
    require_rows(str(study.path(RUNS)), complete[KEY], _planned(study, added=True))
    return runs


def on_the_grid(study: PaperSuite, runs: pd.DataFrame) -> pd.DataFrame:
    """Without the additions, which would weigh one channel above the rest."""
    return runs[runs.set_index(KEY).index.isin(_planned(study, added=False))]


def _planned(study: PaperSuite, added: bool) -> list[tuple[Any, ...]]:
    return [
        (solver, *instance, budget)
        for solver, n in study.settings.jobs()
        for instance, budget in planned(n, study.settings.blocks(solver, n, added))
    ]
