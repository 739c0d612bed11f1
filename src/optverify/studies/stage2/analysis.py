"""From Stage 2's raw tables to tests, claims and everything that the report draws."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from optverify.errors import InputError
from optverify.methods.registry import PROPOSAL
from optverify.stats.claims import Claim
from optverify.stats.hypotheses import EXPLORATORY, Hypothesis, family_sizes, judge, tabulate
from optverify.stats.paired import ALPHA, means, paired_test, power
from optverify.stats.wording import deciding, effect, evidence
from optverify.storage.tables import Tables, require_rows
from optverify.studies.stage2 import drift, measures
from optverify.studies.stage2.hypotheses import DEFAULT, HYPOTHESES, own_hypotheses, scale_of
from optverify.studies.stage2.study import Stage2
from optverify.studies.stage2.tables import RUN

COMPARISON = ["family", "scenario", "measure", "method", "baseline"]
STRICTEST_LEVEL = ALPHA / max(family_sizes(HYPOTHESES).values())
NULL_BINS = 41


def analyse(study: Stage2) -> tuple[Tables, list[Claim]]:
    scores = study.table("scores")
    runs = planned_runs(study)
    if study.on_images:
        tables = _image_tables(study, scores, runs)
        names, lower_is_better = [measures.FINAL], [measures.CATASTROPHIC]
    else:
        require_rows(str(study.path("scores")), scores[RUN], runs)
        names = lower_is_better = study.provenance["measures"]
        tables = {"measures": measures.losses(scores, names)}
    values = tables["measures"]
    hypotheses = own_hypotheses(study.settings, names[0]) if study.is_own else HYPOTHESES
    if unknown := [h.measure for h in hypotheses if h.measure not in names and not study.on_images]:
        raise InputError(f"compare: {unknown[0]!r} is none of the task's scores, {names}")

    pairs = paired_differences(values, _comparisons(study, hypotheses, values, names))
    if "unit" in scores:  # the seeds of one unit are alike, so they count as one
        units = scores[["scenario", "seed", "unit"]].drop_duplicates()
        pairs = by_unit(pairs.merge(units), "difference")
        values = by_unit(values.merge(units), "value")
    tests = tabulate(pairs, "scenario", hypotheses, lower_is_better, STRICTEST_LEVEL)
    tables |= {
        "tests": tests,
        "differences": pairs,
        "nulls": null_histograms(pairs[pairs.family != EXPLORATORY]),
        "means": means(values, ["scenario", "measure", "method"], "value"),
    }
    return tables, list(_claims(study, hypotheses, tests, scores))


def planned_runs(study: Stage2) -> list[tuple[str, str, int]]:
    return [
        (scenario, method, seed)
        for scenario, methods in study.provenance["runs"].items()
        for method in methods
        for seed in study.settings.seeds_of(scenario, method)
    ]


def _image_tables(study: Stage2, scores: pd.DataFrame, runs: list[tuple[str, str, int]]) -> Tables:
    config = study.settings
    trials, budgets, probe = map(study.table, ("trials", "budgets", "probe"))
    sizes = [*(size for size in config.checkpoints if size < config.trials), config.trials]
    every_trial = [(*run, trial) for run in runs for trial in range(config.trials)]
    every_budget = [(*run, size) for run in runs if run[0] == config.primary for size in sizes]
    for name, complete, expected in (
        ("scores", scores.dropna(subset="test_accuracy")[RUN], runs),
        ("trials", trials.dropna(subset="accuracy")[[*RUN, "trial"]], every_trial),
        ("budgets", budgets.dropna(subset="test_accuracy")[[*RUN, "budget"]], every_budget),
    ):
        require_rows(str(study.path(name)), complete, expected)
    seeds = scores.seed.nunique()
    chance = float(power(1.0, seeds, STRICTEST_LEVEL))
    return {
        "measures": measures.measures(trials, scores, budgets, drift.training_noise(probe)),
        "budget_means": means(budgets, ["method", "budget"], "test_accuracy"),
        "progress": measures.progress(trials),
        "optimizer_seconds": measures.thinking_time(trials),
        "drift_curves": drift.centre_curves(probe),
        "drift_changes": drift.network_changes(probe),
        "drift_summary": drift.drift_summary(probe),
        "power": pd.DataFrame([{"seeds": seeds, "level": STRICTEST_LEVEL, "power": chance}]),
    }


def paired_differences(
    values: pd.DataFrame, comparisons: dict[tuple[str, ...], str]
) -> pd.DataFrame:
    """Method minus baseline, on the seeds that the config gives to both."""
    groups = values.groupby(["scenario", "measure", "method"])
    by_seed = {key: rows.set_index("seed").value for key, rows in groups}
    rows = []
    for (scenario, measure, *sides), family in comparisons.items():
        method, baseline = (by_seed.get((scenario, measure, side)) for side in sides)
        if method is not None and baseline is not None:
            differences = (method - baseline).dropna().items()
            rows += [(family, scenario, measure, *sides, *pair) for pair in differences]
    return pd.DataFrame(rows, columns=[*COMPARISON, "seed", "difference"])


def null_histograms(pairs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for comparison, differences in pairs.groupby(COMPARISON, sort=False).difference:
        null = paired_test(differences).null
        counts, edges = np.histogram(null, NULL_BINS)
        shares = zip(edges[:-1], edges[1:], counts / len(null), strict=True)
        rows += [(*comparison, *share) for share in shares]
    return pd.DataFrame(rows, columns=[*COMPARISON, "left", "right", "share"])


def by_unit(table: pd.DataFrame, column: str) -> pd.DataFrame:
    keys = [name for name in table if name not in ("seed", column)]
    return table.groupby(keys, sort=False)[column].mean().reset_index()


def _comparisons(
    study: Stage2, hypotheses: list[Hypothesis], values: pd.DataFrame, names: list[str]
) -> dict[tuple[str, ...], str]:
    """Each with its family: the claims', then each method that matters against all others."""
    found = {(h.scope, h.measure, h.method, *h.baselines): h.family for h in hypotheses}
    claimed = [h.method for h in hypotheses] if study.is_own else [PROPOSAL, DEFAULT]
    leading = list(dict.fromkeys([*study.settings.rivals, *claimed]))
    everything = product(values.scenario.unique(), names, leading, values.method.unique())
    for scenario, measure, method, baseline in everything:
        reversed_too = (scenario, measure, baseline, method) in found
        if baseline not in leading[leading.index(method) :] and not reversed_too:
            found.setdefault((scenario, measure, method, baseline), EXPLORATORY)
    return found


def _claims(
    study: Stage2, hypotheses: list[Hypothesis], tests: pd.DataFrame, scores: pd.DataFrame
) -> Iterator[Claim]:
    sizes, units = family_sizes(hypotheses), "units" if "unit" in scores else "seeds"
    for h in hypotheses:
        rows = tests[tests.claim == h.id]
        if rows.empty:
            yield h.claim("not run", f"It needs runs of {h.method} and {h.baselines[0]}.")
            continue
        test, scale = deciding(rows), scale_of(h.measure, study.on_images)
        said = evidence(test, sizes[h.family], scale, units)
        sides = scores[(scores.scenario == h.scope) & scores.method.isin([h.method, test.baseline])]
        if not study.on_images and (failed := (~np.isfinite(sides[h.measure])).sum()):
            said += f" {failed} of the answers had no score, and count as the worst seen."
        yield h.claim(judge(h, tests), said, effect(h, test, scale))
