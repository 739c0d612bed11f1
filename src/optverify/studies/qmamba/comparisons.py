"""Paired tests over training seeds."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from optverify.stats.paired import holm, paired_test, seeds_to_settle
from optverify.studies.qmamba.hypotheses import Hypothesis
from optverify.studies.qmamba.settings import MAIN

COMPARISON = ["algorithm", "measure", "method", "baseline"]
EXPLORATORY = "exploratory"


def paired_differences(values: pd.DataFrame, methods: Sequence[str] = (MAIN,)) -> pd.DataFrame:
    """Each of `methods` minus every other method, on all the seeds that the other one has."""
    ours = values[values.method.isin(methods)]
    others = values[~values.method.isin(methods)].rename(columns={"method": "baseline"})
    pairs = others.merge(ours, on=["algorithm", "measure", "seed"], suffixes=("_baseline", ""))
    pairs["difference"] = pairs.value - pairs.value_baseline
    return pairs[[*COMPARISON, "seed", "difference"]]


def tabulate_tests(pairs: pd.DataFrame, hypotheses: Sequence[Hypothesis]) -> pd.DataFrame:
    """A comparison that no claim rests on is exploratory, and has no corrected p-value."""
    tests = pd.DataFrame(_tests(pairs, hypotheses))
    for h in hypotheses:
        family = tests.family == h.id
        tests.loc[family, "p_holm"] = holm(tests.p_value[family], len(h.baselines))
    return tests


def _tests(pairs: pd.DataFrame, hypotheses: Sequence[Hypothesis]) -> Iterator[dict[str, object]]:
    claimed = {(h.algorithm, h.measure, h.method, b): h for h in hypotheses for b in h.baselines}
    for comparison, differences in pairs.groupby(COMPARISON, sort=False).difference:
        h = claimed.get(comparison)
        margin = h.margin if h else 0.0
        test = paired_test(differences - margin)
        needed = seeds_to_settle(differences - margin, h.strictest_level) if h else None
        yield {
            "family": h.id if h else EXPLORATORY,
            **dict(zip(COMPARISON, comparison, strict=True)),
            "seeds": len(differences),
            "margin": margin,
            "mean_difference": test.mean + margin,
            "ci_low": test.low + margin,
            "ci_high": test.high + margin,
            "p_value": test.p_value,
            "p_holm": np.nan,
            "seeds_to_settle": needed or np.nan,
        }
