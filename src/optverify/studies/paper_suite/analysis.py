"""From a run's raw rows to its tables and claims."""

import pandas as pd

from optverify.errors import InputError
from optverify.stats.claims import Claim
from optverify.storage.tables import Tables
from optverify.studies.paper_suite import hypotheses, scoring
from optverify.studies.paper_suite.study import PaperSuite
from optverify.studies.paper_suite.tables import on_the_grid, read_runs


def analyse(study: PaperSuite) -> tuple[Tables, list[Claim]]:
    runs = read_runs(study)
    scaled = {reference: scoring.gaps(runs, reference) for reference in ("published", "all")}
    if scaled["published"].empty:
        raise InputError("no solver improved on any start, so there is nothing to score")
    tests = hypotheses.comparisons(scaled["published"])
    even = {reference: on_the_grid(study, table) for reference, table in scaled.items()}
    tables = {
        "solve_rates": scoring.solve_rates(scaled["published"]),
        "solve_rates_all_solvers": scoring.solve_rates(scaled["all"]),
        "pooled": pd.concat(
            scoring.pooled_rates(rows).assign(scope=scope, reference=reference)
            for reference, table in even.items()
            for scope, rows in scoring.scopes(table)
        ),
        "profiles": pd.concat(
            scoring.profiles(rows).assign(scope=scope)
            for scope, rows in scoring.scopes(even["published"])
        ),
        "endings": scoring.endings(runs),
        "tests": tests,
    }
    return tables, hypotheses.claims(tests)
