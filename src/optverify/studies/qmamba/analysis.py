"""From a run's raw tables to its tests, its claims and all that the report draws."""

from collections.abc import Sequence

import pandas as pd

from optverify.stats.claims import Claim
from optverify.stats.hypotheses import Hypothesis, tabulate
from optverify.stats.paired import means
from optverify.storage.tables import Tables
from optverify.studies.qmamba import measures
from optverify.studies.qmamba.hypotheses import SCORED, TIMED
from optverify.studies.qmamba.raw import read_raw
from optverify.studies.qmamba.settings import LONG, MAIN, METHODS, OURS
from optverify.studies.qmamba.study import QMamba
from optverify.studies.qmamba.verdicts import claims

COMPARISON = ["algorithm", "measure", "method", "baseline"]
LOWER_IS_BETTER = (measures.LOG_ERROR, measures.HELD_OUT_LOG_ERROR, measures.RANK)


def analyse(study: QMamba) -> tuple[Tables, list[Claim]]:
    raw, method = read_raw(study), ["algorithm", "method"]
    values, seconds = measures.scores(raw), measures.training_seconds(raw, study.settings.methods)
    tested = values[values.measure.isin([measures.PERF, measures.LOG_ERROR])]
    others = paired_differences(tested[tested.method.isin(METHODS[1:])], (LONG, OURS))
    pairs = pd.concat([paired_differences(values), others])
    timed_pairs = paired_differences(measures.speeds(seconds), (MAIN, measures.WITH_TEACHERS))
    tables = {
        "means": means(values, [*method, "measure"], "value"),
        "differences": pairs,
        "tests": _tests(pairs, SCORED),
        "ranks": _averaged(measures.ranked(raw["scores"]), [*method, "function"], "rank"),
        "progress": _averaged(raw["convergence"], [*method, "generation"], "log_error"),
        "learning": _averaged(raw["checkpoints"], [*method, "checkpoint"], "perf"),
        "returns": _averaged(raw["transfer"], ["method", "task"], "first_return", "best_return"),
        "seconds_means": _averaged(seconds, method, "seconds"),
        "seconds_tests": _tests(timed_pairs, TIMED),
    }
    return tables, list(claims(study, pd.concat([tables["tests"], tables["seconds_tests"]])))


def paired_differences(values: pd.DataFrame, methods: Sequence[str] = (MAIN,)) -> pd.DataFrame:
    """Each of `methods` minus every other method, on all the seeds that the other one has."""
    ours = values[values.method.isin(methods)]
    others = values[~values.method.isin(methods)].rename(columns={"method": "baseline"})
    pairs = others.merge(ours, on=["algorithm", "measure", "seed"], suffixes=("_baseline", ""))
    pairs["difference"] = pairs.value - pairs.value_baseline
    return pairs[[*COMPARISON, "seed", "difference"]]


def _tests(pairs: pd.DataFrame, hypotheses: Sequence[Hypothesis]) -> pd.DataFrame:
    tests = tabulate(pairs, "algorithm", hypotheses, LOWER_IS_BETTER)
    place = tests.columns.get_loc("mean_difference")
    tests.insert(place, "margin", tests.claim.map({h.id: h.lead for h in hypotheses}).fillna(0.0))
    tests.insert(place, "seeds", tests.pop("pairs"))
    return tests


def _averaged(table: pd.DataFrame, by: list[str], *columns: str) -> pd.DataFrame:
    return table.groupby(by, sort=False)[list(columns)].mean().reset_index()
