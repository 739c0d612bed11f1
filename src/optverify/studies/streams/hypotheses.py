"""The claims on natural drift. Each is one Holm family, and all were fixed before the record."""

from collections.abc import Collection
from itertools import product

from optverify.methods.registry import PROPOSAL
from optverify.stats.claims import Owner
from optverify.stats.hypotheses import Hypothesis

POOLED = "both"  # the scope of a test over all scenarios
MARGIN = 0.02  # in the logarithm of the loss, so about 2%
SUBJECTS: dict[str, tuple[str, str, Owner]] = {
    "published": (PROPOSAL, "the published method", "paper"),
    "extension": ("tobyqa", "our extension", "extension"),
}
MEASURES = {"later": "", "now": ", for the present"}  # as a statement ends


def hypotheses(methods: Collection[str]) -> list[Hypothesis]:
    """`methods` tells which time-aware rival ran."""
    time_aware = "gp-time" if "gp-time" in methods else "botorch-time"
    rivals = {
        "rivals": ("random search, GP-BO and quadratic DFO", ("random", "gp-bo", "quadratic-dfo")),
        "optuna": ("Optuna's GP and TPE", ("optuna-gp", "optuna-tpe")),
        "time-aware": ("a Gaussian process that knows the time", (time_aware,)),
        "frozen": ("freezing the validation window", ("frozen",)),
    }
    found = []
    for subject, rival, measure in product(SUBJECTS, rivals, MEASURES):
        (method, name, owner), (group, baselines) = SUBJECTS[subject], rivals[rival]
        id_ = f"streams-{subject}-beats-{rival}-{measure}"
        statement = f"On real drift, {name} beats {group}{MEASURES[measure]}"
        if owner == "paper" and rival != "rivals":  # which the proposal does not name
            owner = "check"
        found.append(
            Hypothesis(
                id_, statement, owner, id_, method, baselines, measure, POOLED, margin=MARGIN
            )
        )
    return found
