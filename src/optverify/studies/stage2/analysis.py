"""From Stage 2's raw tables to tests, claims and everything that the report draws."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from optverify.methods.registry import PROPOSAL
from optverify.stats.claims import Claim, write_claims
from optverify.stats.paired import holm, means, paired_test, power, seeds_to_settle
from optverify.studies.stage2 import drift, measures
from optverify.studies.stage2.hypotheses import DEFAULT, FAMILY_SIZE, HYPOTHESES, STRICTEST_LEVEL
from optverify.studies.stage2.settings import ANALYSIS_TABLES
from optverify.studies.stage2.tables import read_raw, write_table
from optverify.tasks.images.settings import PRIMARY

COMPARISON = ["family", "scenario", "measure", "method", "baseline"]
EXPLORATORY = "exploratory"
NULL_BINS = 41


def analyse(root: Path, folder: Path) -> None:
    raw = read_raw(root)
    values = measures.measures(raw, drift.training_noise(raw.probe))
    pairs = paired_differences(values)
    tests = tabulate_tests(pairs)
    seeds = raw.scores.seed.nunique()
    chance = float(power(1.0, seeds, STRICTEST_LEVEL))
    tables = {
        "tests": tests,
        "measures": values,
        "differences": pairs,
        "nulls": null_histograms(pairs[pairs.family != EXPLORATORY]),
        "means": means(values, ["scenario", "measure", "method"], "value"),
        "budget_means": means(raw.budgets, ["method", "budget"], "test_accuracy"),
        "progress": measures.progress(raw.trials),
        "optimizer_seconds": measures.thinking_time(raw.trials),
        "drift_curves": drift.centre_curves(raw.probe),
        "drift_changes": drift.network_changes(raw.probe),
        "drift_summary": drift.drift_summary(raw.probe),
        "power": pd.DataFrame([{"seeds": seeds, "level": STRICTEST_LEVEL, "power": chance}]),
    }
    for name in ANALYSIS_TABLES:
        write_table(tables[name], folder / f"{name}.csv")
    write_claims(folder / "claims.json", claims(tests))


def paired_differences(values: pd.DataFrame) -> pd.DataFrame:
    """Method minus baseline, seed by seed, for every comparison whose two sides were run."""
    groups = values.groupby(["scenario", "measure", "method"])
    by_seed = {key: rows.set_index("seed").value for key, rows in groups}
    rows = []
    for comparison in _comparisons(values):
        _, scenario, measure, *sides = comparison
        method, baseline = (by_seed.get((scenario, measure, side)) for side in sides)
        if method is not None and baseline is not None:
            rows += [(*comparison, *pair) for pair in (method - baseline).items()]
    return pd.DataFrame(rows, columns=[*COMPARISON, "seed", "difference"])


def tabulate_tests(pairs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for comparison, differences in pairs.groupby(COMPARISON, sort=False).difference:
        test, needed = paired_test(differences), seeds_to_settle(differences, STRICTEST_LEVEL)
        rows.append((*comparison, test.mean, test.low, test.high, test.p_value, np.nan, needed))
    numbers = ["mean_difference", "ci_low", "ci_high", "p_value", "p_holm", "seeds_to_settle"]
    tests = pd.DataFrame(rows, columns=COMPARISON + numbers).astype(dict.fromkeys(numbers, float))
    for _, p_values in tests[tests.family != EXPLORATORY].groupby("family").p_value:
        tests.loc[p_values.index, "p_holm"] = holm(p_values, FAMILY_SIZE)
    return tests


def null_histograms(pairs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for comparison, differences in pairs.groupby(COMPARISON, sort=False).difference:
        null = paired_test(differences).null
        counts, edges = np.histogram(null, NULL_BINS)
        shares = zip(edges[:-1], edges[1:], counts / len(null), strict=True)
        rows += [(*comparison, *share) for share in shares]
    return pd.DataFrame(rows, columns=[*COMPARISON, "left", "right", "share"])


def claims(tests: pd.DataFrame) -> Iterator[Claim]:
    rows = tests.set_index(COMPARISON).to_dict("index")
    for h in HYPOTHESES:
        test = rows.get((h.family, PRIMARY, h.measure, h.method, h.baseline))
        yield (
            h.judged(test) if test else h.not_run(f"It needs runs of {h.method} and {h.baseline}.")
        )


def _comparisons(values: pd.DataFrame) -> Iterator[tuple[str, str, str, str, str]]:
    fixed = {(PRIMARY, h.measure, h.method, h.baseline): h.family for h in HYPOTHESES}
    yield from ((family, *key) for key, family in fixed.items())
    everything = product(values.scenario.unique(), (PROPOSAL, DEFAULT), values.method.unique())
    for scenario, method, baseline in everything:
        key = (scenario, measures.FINAL, method, baseline)
        if key not in fixed and baseline not in (method, DEFAULT):
            yield (EXPLORATORY, *key)
