"""From the scores on streams to tests over series, and to each method's distance from hindsight."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from optverify.labels import label
from optverify.stats.claims import Claim
from optverify.stats.hypotheses import EXPLORATORY, Hypothesis, judge, tabulate
from optverify.stats.resampling import ratio_interval
from optverify.stats.wording import Scale, deciding, effect, evidence
from optverify.storage.tables import Tables, require_rows
from optverify.studies.stage2.analysis import by_unit, paired_differences, planned_runs
from optverify.studies.stage2.measures import losses
from optverify.studies.stage2.tables import RUN
from optverify.studies.streams.hypotheses import MEASURES, POOLED, SUBJECTS, hypotheses
from optverify.studies.streams.study import Streams

SCALE = Scale(100, "% loss", 1, -1)  # a difference of logarithms
REFERENCE, OURS = "hindsight", SUBJECTS["extension"][0]


def analyse(study: Streams) -> tuple[Tables, list[Claim]]:
    scores, methods = study.table("scores"), study.settings.methods
    require_rows(str(study.path("scores")), scores[RUN], planned_runs(study))
    values = losses(scores, list(MEASURES))
    values["value"] = np.log(values.value)  # the losses are heavy-tailed
    units = scores[["seed", "unit"]].drop_duplicates()
    claims = hypotheses(methods)
    subjects = [method for method, *_ in SUBJECTS.values()]
    compared = product(values.scenario.unique(), MEASURES, subjects, methods)
    pairs = paired_differences(values, {key: EXPLORATORY for key in compared if key[2] != key[3]})
    pairs = pairs.drop(columns="family").merge(units)
    pooled = [pairs.assign(scenario=POOLED), *[pairs] * (pairs.scenario.nunique() > 1)]
    differences = by_unit(pd.concat(pooled), "difference")
    tests = tabulate(differences, "scenario", claims, MEASURES)
    values = values.merge(units)
    series = by_unit(values.drop(columns="scenario"), "value")
    tables = {"tests": tests, "differences": differences, "series": series}
    tables["methods"] = pd.DataFrame(_methods(values))
    paired = "series" if len(study.series) > 1 else "stretches"
    return tables, [_claim(h, tests, paired) for h in claims]


def _claim(h: Hypothesis, tests: pd.DataFrame, paired: str) -> Claim:
    rows = tests[tests.claim == h.id]
    if rows.empty:
        return h.claim("not run", f"It needs runs of {', '.join([h.method, *h.baselines])}.")
    said = [
        f"Against {label(test.baseline)}: " * (len(h.baselines) > 1)
        + evidence(test, len(h.baselines), SCALE, paired)
        for test in rows.itertuples()
    ]
    if absent := [name for name in h.baselines if name not in set(rows.baseline)]:
        said.append(f"The config leaves out {', '.join(absent)}.")
    return h.claim(judge(h, tests), " ".join(said), effect(h, deciding(rows), SCALE))


def _methods(values: pd.DataFrame) -> Iterator[dict[str, object]]:
    """Each on the runs that it has. The ratio is our extension's excess over this method's."""
    table = values.pivot(index=["measure", "unit", "scenario", "seed"], columns="method").value
    for measure, method in product(MEASURES, values.method.unique()):
        runs = table.loc[measure].dropna(subset=method)
        means = runs.groupby("unit").mean()
        row = {"measure": measure, "method": method, "runs": len(runs)}
        row["loss"] = np.exp(means[method].mean())
        if REFERENCE in means and method != REFERENCE:
            excess = means.sub(means[REFERENCE], axis=0)
            row["excess"] = np.expm1(excess[method].mean())
            if OURS in excess and method != OURS:
                low, high = ratio_interval(excess[OURS].to_numpy(), excess[method].to_numpy())
                row |= {"ratio": excess[OURS].sum() / excess[method].sum()}
                row |= {"ratio_low": float(low), "ratio_high": float(high)}
        yield row
