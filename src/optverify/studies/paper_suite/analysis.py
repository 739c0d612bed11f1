"""From a run's raw rows to its tables and claims."""

from pathlib import Path

import pandas as pd

from optverify.errors import InputError
from optverify.stats.claims import write_claims
from optverify.storage.tables import write_csv
from optverify.studies.paper_suite import scoring, verdicts
from optverify.studies.paper_suite.tables import read_runs


def analyse(source: Path, destination: Path) -> None:
    runs = read_runs(source)
    scaled = {reference: scoring.gaps(runs, reference) for reference in ("published", "all")}
    if scaled["published"].empty:
        raise InputError("no solver improved on any start, so there is nothing to score")
    tests = verdicts.comparisons(scaled["published"])
    tables = {
        "solve_rates": scoring.solve_rates(scaled["published"]),
        "solve_rates_all_solvers": scoring.solve_rates(scaled["all"]),
        "pooled": pd.concat(
            scoring.pooled_rates(rows).assign(scope=scope, reference=reference)
            for reference, table in scaled.items()
            for scope, rows in scoring.scopes(table)
        ),
        "profiles": pd.concat(
            scoring.profiles(rows).assign(scope=scope)
            for scope, rows in scoring.scopes(scaled["published"])
        ),
        "endings": scoring.endings(runs),
        "tests": tests,
    }
    for name, table in tables.items():
        write_csv(table, destination / f"{name}.csv")
    write_claims(destination / "claims.json", verdicts.claims(tests))
