"""The suite's claims. Their sizes and their units are fixed here."""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from optverify.labels import label
from optverify.stats.claims import Claim, Effect, Owner
from optverify.stats.hypotheses import Hypothesis, compare, corrected, judge
from optverify.stats.wording import Scale, effect
from optverify.studies.paper_suite import published
from optverify.studies.paper_suite.channels import CHANNELS
from optverify.studies.paper_suite.problems import PROBLEMS
from optverify.studies.paper_suite.scoring import RUN
from optverify.studies.paper_suite.tables import INSTANCE

ADDITIVE = ("Linear", "PeriodicAdd", "Chaotic", "Hetero")
TUNED_ON = tuple(PROBLEMS)[1::4]  # the local phase's constants were set on these, with other noise
FAMILIES = {"published": "Published method", "extension": "Our extension"}
SCALE = Scale(1, "points solved", 1)
MANUSCRIPT, EVERY_OTHER = "the manuscript", "every other solver"


@dataclass(frozen=True)
class RateHypothesis(Hypothesis):
    """On the method's solve rate less `factor` times the baseline's, in points."""

    channels: tuple[str, ...] = tuple(CHANNELS)
    scored: tuple[str, str] = ("queried", "queried")  # the method and the baseline
    factor: float = 1.0
    left_out: tuple[str, ...] = ()  # problems
    unit: str = "problem"  # what the test takes as independent


def _claimed(
    name: str, statement: str, baseline: str, solver: str = "cubic", **rest: Any
) -> RateHypothesis:
    """`adaptive` gets its smallest budget, and others their largest."""
    owner: Owner = "extension" if solver == "adaptive" else "paper"
    family = "extension" if solver == "adaptive" else "published"
    return RateHypothesis(
        f"suite-{name}", statement, owner, family, solver, (baseline,), "rate", **rest
    )


WITHIN_TEN: dict[str, Any] = {"lead": 10, "within": True}
HYPOTHESES = [
    _claimed(
        "additive-drift",
        "Under added drift, the published method leads Py-BOBYQA by over 20 points",
        "py-bobyqa",
        channels=ADDITIVE,
        lead=20,
    ),
    _claimed(
        "no-drift",
        "Without drift, the published method is within 10 points of Py-BOBYQA",
        "py-bobyqa",
        channels=("Static",),
        **WITHIN_TEN,
    ),
    _claimed(
        "linear-rate",
        "Its rate under linear drift is within 10 points of the published one",
        MANUSCRIPT,
        channels=("Linear",),
        unit="seed",  # the published rate is of the same problems, so only the noise differs
        **WITHIN_TEN,
    ),
    _claimed(
        "compensated-ratio",
        "Under added drift, setting γ = 0 in the acceptance test does harm",
        "cubic-plain-ratio",
        channels=ADDITIVE,
    ),
    _claimed("kernel", "Leaving out Φ does harm", "cubic-no-kernel"),
    _claimed(
        "hessian",
        "Putting G in the step changes the rate by less than 10 points",
        "cubic-hessian",
        **WITHIN_TEN,
    ),
    _claimed(
        "returned-point",
        "The point that it returns scores within 10 points of its best query",
        "cubic",
        scored=("returned", "queried"),
        **WITHIN_TEN,
    ),
    _claimed(
        "adaptive-sooner",
        "It solves more on the smallest budget than the published method on the largest",
        "cubic",
        "adaptive",
    ),
    _claimed(
        "adaptive-returned",
        "By returned point, it solves more than twice as many as any other solver",
        EVERY_OTHER,
        "adaptive",
        scored=("returned", "returned"),
        factor=2,
    ),
]
HYPOTHESES += [
    replace(
        h,
        id=f"{h.id}-untuned",
        statement=f"{h.statement}, on untuned problems",
        left_out=TUNED_ON,
    )
    for h in HYPOTHESES
    if h.family == "extension"
]


def comparisons(scaled: pd.DataFrame) -> pd.DataFrame:
    """One row per hypothesis and baseline. The least favourable one is `decisive`."""
    rows = [
        {"claim": h.id, "family": h.family, **labels, **_test(h, pairs)}
        for h in HYPOTHESES
        for labels, pairs in _pairings(h, scaled)
        if len(pairs)
    ]
    if not rows:
        return pd.DataFrame(columns=["claim", "family", "decisive"])
    table = pd.DataFrame(rows)
    # A claim about several baselines is as strong as its weakest test, or its clearest refutation.
    strength = np.sign(table.gain) / table.p_value
    table["decisive"] = table.index.isin(strength.groupby(table.claim).idxmin())
    table["p_holm"] = corrected(table[table.decisive], HYPOTHESES).p_holm
    return table


def claims(tests: pd.DataFrame) -> list[Claim]:
    decisive = tests[tests.decisive.astype(bool)]
    rows = {row["claim"]: row for row in decisive.to_dict("records")}
    return [
        h.claim(judge(h, decisive), _evidence(h, rows.get(h.id)), _effect(h, rows.get(h.id)))
        for h in HYPOTHESES
    ]


def _effect(h: RateHypothesis, row: dict[Any, Any] | None) -> Effect | None:
    if row is None:
        return None
    return effect(h, SimpleNamespace(**row, mean_difference=row["difference"]), SCALE)


def _pairings(h: RateHypothesis, scaled: pd.DataFrame) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """For each baseline, both sides' outcomes on the instances that both ran."""
    scaled = scaled[scaled.channel.isin(h.channels) & ~scaled.problem.isin(h.left_out)]
    runs = dict(iter(scaled.set_index(INSTANCE).groupby(RUN)))
    budgets = [budget for solver, budget in runs if solver == h.method]
    if not budgets:
        return []
    budget = min(budgets) if h.family == "extension" else max(budgets)
    ours = runs[h.method, budget]

    def solved(rows: pd.DataFrame, side: int) -> pd.Series:
        return 100.0 * (rows[h.scored[side]] <= published.TAU)

    theirs: dict[tuple[str, int], Any]
    if h.baselines[0] == MANUSCRIPT:
        rate = published.RATES[h.method, published.TAU, h.channels[0]]
        theirs = {(MANUSCRIPT, budget): rate} if _is_published_grid(ours, budget) else {}
    elif h.baselines[0] == EVERY_OTHER:
        theirs = {run: solved(rows, 1) for run, rows in runs.items() if run[0] != h.method}
    else:
        run = max((run for run in runs if run[0] == h.baselines[0]), default=None)
        theirs = {run: solved(runs[run], 1)} if run else {}
    return [
        (
            {"solver": h.method, "budget": budget, "baseline": name, "baseline_budget": spent},
            pd.DataFrame({"ours": solved(ours, 0), "theirs": outcome}).dropna(),
        )
        for (name, spent), outcome in theirs.items()
    ]


def _is_published_grid(rows: pd.DataFrame, budget: int) -> bool:
    most = len(rows.index.unique("problem")) > 0.9 * len(PROBLEMS)  # a few may be left out
    dimensions = set(rows.index.unique("n"))
    return most and budget == published.BUDGET and dimensions == set(published.DIMENSIONS)


def _test(h: RateHypothesis, pairs: pd.DataFrame) -> dict[str, float]:
    by_unit = pairs.groupby([h.unit, "channel"]).mean().groupby(h.unit).mean()
    test = compare(by_unit.ours - h.factor * by_unit.theirs, h)
    return {
        "problems": len(pairs.index.unique("problem")),
        "pairs": test.pop("pairs"),
        "instances": len(pairs),
        "rate": by_unit.ours.mean(),
        "baseline_rate": by_unit.theirs.mean(),
        "difference": test.pop("mean_difference"),
        **{name: test.pop(name) for name in ("ci_low", "ci_high", "gain", "p_value")},
        **{name: test[name] for name in ("median_difference", "share_won", "p_least_gain")},
    }


def _evidence(h: RateHypothesis, row: dict[Any, Any] | None) -> str:
    if row is None:
        return "The config leaves out runs that this needs."
    times = f"{h.factor:g} × " if h.factor != 1 else ""
    interval = f"too few {h.unit}s for an interval"
    if np.isfinite(row["ci_low"]):
        interval = f"95% interval {SCALE(row['ci_low'])} to {SCALE(row['ci_high'])}"
    return (
        f"At τ = 1e-3, {label(row['solver'])} solves {row['rate']:.1f}% in {row['budget']} "
        f"evaluations ({h.scored[0]} point) against {times}{row['baseline_rate']:.1f}% for "
        f"{label(row['baseline'])} in {row['baseline_budget']} ({h.scored[1]} point): "
        f"{SCALE(row['difference'])} points "
        f"({interval}; Holm p = {row['p_holm']:.2g}; {row['pairs']} {h.unit}s, "
        f"{row['instances']} instances)."
    )
