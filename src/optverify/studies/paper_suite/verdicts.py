"""The suite's claims. Margins are fixed here, and every test takes problems as its units."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from optverify.stats.claims import Claim
from optverify.stats.paired import holm, paired_test, verdict
from optverify.studies.paper_suite import published
from optverify.studies.paper_suite.channels import CHANNELS
from optverify.studies.paper_suite.problems import PROBLEMS
from optverify.studies.paper_suite.scoring import RUN
from optverify.studies.paper_suite.tables import INSTANCE

ADDITIVE = ("Linear", "PeriodicAdd", "Chaotic", "Hetero")
TUNED_ON = tuple(PROBLEMS)[1::4]  # the local phase's constants were set on these, with other noise
FAMILIES = {"published": "Published method", "extension": "Our extension"}
MANUSCRIPT, EVERY_OTHER = "the manuscript", "every other solver"


@dataclass(frozen=True)
class Hypothesis:
    """solver's rate − factor·baseline's rate is above `margin`, or within it if `level`."""

    id: str
    statement: str
    baseline: str
    channels: tuple[str, ...] = tuple(CHANNELS)
    margin: float = 0.0  # in points
    level: bool = False
    solver: str = "cubic"  # `adaptive` gets its smallest budget, and others their largest
    scored: tuple[str, str] = ("queried", "queried")  # the solver and the baseline
    factor: float = 1.0
    left_out: tuple[str, ...] = ()  # problems

    @property
    def family(self) -> str:
        return "extension" if self.solver == "adaptive" else "published"


HYPOTHESES: tuple[Hypothesis, ...] = (
    Hypothesis(
        "suite-additive-drift",
        "under additive drift, cubic leads Py-BOBYQA by more than 20 points",
        "py-bobyqa",
        ADDITIVE,
        margin=20,
    ),
    Hypothesis(
        "suite-no-drift",
        "without drift, cubic is within 10 points of Py-BOBYQA",
        "py-bobyqa",
        ("Static",),
        margin=10,
        level=True,
    ),
    Hypothesis(
        "suite-linear-rate",
        "cubic's rate under linear drift is within 10 points of the published one",
        MANUSCRIPT,
        ("Linear",),
        margin=10,
        level=True,
    ),
    Hypothesis(
        "suite-compensated-ratio",
        "under additive drift, setting γ = 0 in the acceptance test does harm",
        "cubic-plain-ratio",
        ADDITIVE,
    ),
    Hypothesis("suite-kernel", "leaving out Φ does harm", "cubic-no-kernel"),
    Hypothesis(
        "suite-hessian",
        "putting G in the step changes the rate by less than 10 points",
        "cubic-hessian",
        margin=10,
        level=True,
    ),
    Hypothesis(
        "suite-returned-point",
        "the point that cubic returns scores within 10 points of its best query",
        "cubic",
        margin=10,
        level=True,
        scored=("returned", "queried"),
    ),
    Hypothesis(
        "suite-adaptive-sooner",
        "adaptive solves more on the smallest budget than cubic on the largest",
        "cubic",
        solver="adaptive",
    ),
    Hypothesis(
        "suite-adaptive-returned",
        "by returned point, adaptive solves more than twice as many as any other solver",
        EVERY_OTHER,
        solver="adaptive",
        scored=("returned", "returned"),
        factor=2,
    ),
)
HYPOTHESES += tuple(
    replace(
        h,
        id=f"{h.id}-untuned",
        statement=f"on the problems not used for tuning, {h.statement}",
        left_out=TUNED_ON,
    )
    for h in HYPOTHESES
    if h.family == "extension"
)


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
    table["p_holm"] = table[table.decisive].groupby("family").p_value.transform(holm)
    return table


def claims(tests: pd.DataFrame) -> list[Claim]:
    decisive = {row["claim"]: row for row in tests.to_dict("records") if row["decisive"]}
    return [_claim(hypothesis, decisive.get(hypothesis.id)) for hypothesis in HYPOTHESES]


def _pairings(h: Hypothesis, scaled: pd.DataFrame) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """For each baseline, both sides' outcomes on the instances that both ran."""
    scaled = scaled[scaled.channel.isin(h.channels) & ~scaled.problem.isin(h.left_out)]
    runs = dict(iter(scaled.set_index(INSTANCE).groupby(RUN)))
    budgets = [budget for solver, budget in runs if solver == h.solver]
    if not budgets:
        return []
    budget = min(budgets) if h.family == "extension" else max(budgets)
    ours = runs[h.solver, budget]

    def solved(rows: pd.DataFrame, side: int) -> pd.Series:
        return 100.0 * (rows[h.scored[side]] <= published.TAU)

    theirs: dict[tuple[str, int], Any]
    if h.baseline == MANUSCRIPT:
        rate = published.RATES[h.solver, published.TAU, h.channels[0]]
        theirs = {(MANUSCRIPT, budget): rate} if _is_published_grid(ours, budget) else {}
    elif h.baseline == EVERY_OTHER:
        theirs = {run: solved(rows, 1) for run, rows in runs.items() if run[0] != h.solver}
    else:
        run = max((run for run in runs if run[0] == h.baseline), default=None)
        theirs = {run: solved(runs[run], 1)} if run else {}
    return [
        (
            {"solver": h.solver, "budget": budget, "baseline": name, "baseline_budget": spent},
            pd.DataFrame({"ours": solved(ours, 0), "theirs": outcome}).dropna(),
        )
        for (name, spent), outcome in theirs.items()
    ]


def _is_published_grid(rows: pd.DataFrame, budget: int) -> bool:
    most = len(rows.index.unique("problem")) > 0.9 * len(PROBLEMS)  # a few may be left out
    dimensions = set(rows.index.unique("n"))
    return most and budget == published.BUDGET and dimensions == set(published.DIMENSIONS)


def _test(h: Hypothesis, pairs: pd.DataFrame) -> dict[str, float]:
    by_problem = pairs.groupby("problem").mean()
    differences = by_problem.ours - h.factor * by_problem.theirs
    mean = float(differences.mean())
    edge = np.copysign(h.margin, mean) if h.level else h.margin  # the nearer end, if two
    test = paired_test(differences - edge)
    return {
        "problems": len(by_problem),
        "instances": len(pairs),
        "rate": by_problem.ours.mean(),
        "baseline_rate": by_problem.theirs.mean(),
        "difference": mean,
        "ci_low": test.low + edge,
        "ci_high": test.high + edge,
        "gain": h.margin - abs(mean) if h.level else mean - h.margin,
        "p_value": test.p_value,
    }


def _claim(h: Hypothesis, row: dict[Any, Any] | None) -> Claim:
    statement = f"{FAMILIES[h.family]}: {h.statement}"
    if row is None:
        return Claim(h.id, statement, "not run", "The config leaves out runs that this needs.")
    times = f"{h.factor:g} × " if h.factor != 1 else ""
    interval = "too few problems for an interval"
    if np.isfinite(row["ci_low"]):
        interval = f"95% interval {row['ci_low']:+.1f} to {row['ci_high']:+.1f}"
    evidence = (
        f"At τ = 1e-3, {row['solver']} solves {row['rate']:.1f}% in {row['budget']} evaluations "
        f"({h.scored[0]} point) against {times}{row['baseline_rate']:.1f}% for {row['baseline']} "
        f"in {row['baseline_budget']} ({h.scored[1]} point): {row['difference']:+.1f} points "
        f"({interval}; Holm p = {row['p_holm']:.2g}; {row['problems']} problems, "
        f"{row['instances']} instances)."
    )
    return Claim(h.id, statement, verdict(row["gain"], row["p_holm"]), evidence)
