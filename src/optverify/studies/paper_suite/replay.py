"""Makes a sample of each solver's recorded runs again."""

from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from optverify.stats.replay import Replayed, sample_repeats
from optverify.studies.paper_suite.oracle import Instance
from optverify.studies.paper_suite.registry import SOLVERS
from optverify.studies.paper_suite.run import run
from optverify.studies.paper_suite.study import PaperSuite
from optverify.studies.paper_suite.tables import INSTANCE, read_runs

TOLERANCE = 1e-3  # of what the run gained, as in the test of whether it solved its problem


def replay(study: PaperSuite) -> Replayed:
    """Of the cheapest runs, those that moved: one that never improved repeats under any code."""
    found = {}
    for solver, runs in read_runs(study).groupby("solver", sort=False):
        cheap = runs[(runs.n == runs.n.min()) & (runs.budget == runs.budget.min())]
        rows = cheap[cheap.queried < cheap.start].to_dict("records")
        with threadpool_limits(1):
            found[solver] = solver in SOLVERS and sample_repeats(
                solver, rows, partial(repeats, solver)
            )
    return found


def repeats(solver: str, row: dict[str, Any]) -> bool:
    again = run(
        resolve_name(SOLVERS[solver]), Instance(*(row[name] for name in INSTANCE)), row["budget"]
    )
    names = [name for name in again if name in ("queried", "returned") or name.startswith("after_")]
    ours, recorded = ([side[name] for name in names] for side in (again, row))
    return np.allclose(ours, recorded, rtol=0, atol=TOLERANCE * (row["start"] - row["queried"]))
