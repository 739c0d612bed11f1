"""Makes a sample of each solver's recorded runs again."""

from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from optverify.stats.replay import Replayed, sample_repeats
from optverify.studies.paper_suite.oracle import Instance, Oracle
from optverify.studies.paper_suite.registry import SOLVERS
from optverify.studies.paper_suite.run import run
from optverify.studies.paper_suite.study import PaperSuite
from optverify.studies.paper_suite.tables import INSTANCE, read_runs
from tobyqa.arrays import Array

TOLERANCE = 1e-6  # of what the run gained
NUDGE = 1e-13  # well above another processor's rounding


class Nudged:
    """The oracle, with its values' last digits changed."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle, self.rng = oracle, np.random.default_rng(0)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.oracle, name)

    def __call__(self, x: Array) -> float:
        return self.oracle(x) * (1 + NUDGE * self.rng.normal())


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
    """A long run amplifies rounding, so it is compared only as far as a nudge leaves it alone."""
    solve, case = resolve_name(SOLVERS[solver]), Instance(*(row[name] for name in INSTANCE))
    again = run(solve, case, row["budget"])
    names = [*(name for name in again if name.startswith("after_")), "queried", "returned"]

    def agreed(other: dict[str, Any]) -> int:
        ours, theirs = ([side[name] for name in names] for side in (again, other))
        close = np.isclose(ours, theirs, rtol=0, atol=TOLERANCE * (row["start"] - row["queried"]))
        return int(close.cumprod().sum())

    if agreed(row) == len(names):
        return True
    return agreed(row) >= agreed(run(lambda oracle: solve(Nudged(oracle)), case, row["budget"]))
