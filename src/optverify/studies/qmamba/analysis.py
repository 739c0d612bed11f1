"""From a run's raw tables to its tests, its claims and all that the report draws."""

from pathlib import Path

import pandas as pd

from optverify.stats.claims import write_claims
from optverify.stats.paired import means
from optverify.storage.tables import write_csv
from optverify.studies.qmamba import measures
from optverify.studies.qmamba.comparisons import paired_differences, tabulate_tests
from optverify.studies.qmamba.hypotheses import SCORED, TIMED
from optverify.studies.qmamba.raw import read_run
from optverify.studies.qmamba.settings import MAIN
from optverify.studies.qmamba.verdicts import claims


def analyse(source: Path, destination: Path) -> None:
    run = read_run(source)
    values, seconds = measures.scores(run), measures.training_seconds(run)
    pairs = paired_differences(values)
    timed_pairs = paired_differences(measures.speeds(seconds), (MAIN, measures.WITH_TEACHERS))
    raw, method = run.tables, ["algorithm", "method"]
    tables = {
        "means": means(values, [*method, "measure"], "value"),
        "differences": pairs,
        "tests": tabulate_tests(pairs, SCORED),
        "ranks": _averaged(measures.ranked(raw["scores"]), [*method, "function"], "rank"),
        "progress": _averaged(raw["convergence"], [*method, "generation"], "log_error"),
        "learning": _averaged(raw["checkpoints"], [*method, "checkpoint"], "perf"),
        "returns": _averaged(raw["transfer"], ["method", "task"], "first_return", "best_return"),
        "seconds_means": _averaged(seconds, method, "seconds"),
        "seconds_tests": tabulate_tests(timed_pairs, TIMED),
    }
    for name, table in tables.items():
        write_csv(table, destination / f"{name}.csv")
    tests = pd.concat([tables["tests"], tables["seconds_tests"]])
    write_claims(destination / "claims.json", claims(run, tests))


def _averaged(table: pd.DataFrame, by: list[str], *columns: str) -> pd.DataFrame:
    return table.groupby(by, sort=False)[list(columns)].mean().reset_index()
