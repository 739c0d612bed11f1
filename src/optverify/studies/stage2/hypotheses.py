"""The nine claims that Stage 2 tests, in three families that were fixed before any run."""

from dataclasses import dataclass
from typing import Any

from optverify.methods.registry import PROPOSAL
from optverify.stats.claims import Claim
from optverify.stats.paired import ALPHA, MOST_SEEDS, verdict
from optverify.studies.stage2.measures import CATASTROPHIC, EARLY, FINAL

DEFAULT = "tobyqa"
RIVALS = {"random": "random search", "gp-bo": "GP-BO", "quadratic-dfo": "quadratic DFO"}
FAMILY_SIZE = 3
STRICTEST_LEVEL = ALPHA / FAMILY_SIZE


@dataclass(frozen=True)
class Hypothesis:
    id: str
    statement: str
    family: str
    measure: str
    method: str
    baseline: str

    def not_run(self, reason: str) -> Claim:
        return Claim(self.id, self.statement, "not run", reason)

    def judged(self, test: dict[str, Any]) -> Claim:
        """`test` is this hypothesis's row of the table of tests."""
        counted = self.measure == CATASTROPHIC
        scale, unit = (1, "updates a run") if counted else (100, "points")
        mean, low, high = (scale * test[key] for key in ("mean_difference", "ci_low", "ci_high"))
        outcome = verdict(-mean if counted else mean, test["p_holm"])
        interval = f"95%: {low:+.2f} to {high:+.2f}" if low > -1e9 else "no finite interval"
        evidence = f"{mean:+.2f} {unit} ({interval}), Holm p = {test['p_holm']:.2g}."
        if outcome == "inconclusive":
            needed = test["seeds_to_settle"]
            evidence += (
                f" About {needed:.0f} seeds would probably settle it."
                if needed > 0
                else f" At this size of effect, {MOST_SEEDS} seeds would not settle it."
            )
        return Claim(self.id, self.statement, outcome, evidence)


def _beats_rivals(family: str, method: str, name: str) -> list[Hypothesis]:
    return [
        Hypothesis(f"{family}-beats-{rival}", f"{name} beats {label}", family, FINAL, method, rival)
        for rival, label in RIVALS.items()
    ]


def _time_column(id_: str, promise: str, measure: str) -> Hypothesis:
    return Hypothesis(id_, f"The time column {promise}", "mechanism", measure, PROPOSAL, "no-time")


HYPOTHESES = [
    *_beats_rivals("proposal", PROPOSAL, "The published method"),
    _time_column("faster-improvement", "gives faster improvement", EARLY),
    _time_column("fewer-catastrophic-updates", "gives fewer catastrophic updates", CATASTROPHIC),
    _time_column("higher-final-accuracy", "gives higher final accuracy", FINAL),
    *_beats_rivals("default", DEFAULT, "Our extension"),
]
