"""From a run's raw tables to its tests, its claims and all that the report draws."""

from pathlib import Path

import pandas as pd

from optverify.claims import write_claims
from optverify.qmamba_study import measures
from optverify.qmamba_study.comparisons import paired_differences, tabulate_tests
from optverify.qmamba_study.hypotheses import SCORED, TIMED
from optverify.qmamba_study.raw import read_run
from optverify.qmamba_study.settings import MAIN
from optverify.qmamba_study.verdicts import claims
from optverify.statistics import means
from optverify.table_files import write_csv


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
