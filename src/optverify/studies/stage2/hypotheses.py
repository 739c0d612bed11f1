"""Stage 2's claims: the nine on TOBYQA, in three families fixed before any run, or a user's."""

from collections import Counter
from functools import partial
from typing import Any

from optverify.errors import InputError
from optverify.methods.registry import PROPOSAL
from optverify.stats.claims import Owner
from optverify.stats.hypotheses import Hypothesis, too_small
from optverify.stats.paired import ALPHA, MOST_SEEDS, can_reject
from optverify.studies.stage2.measures import CATASTROPHIC, EARLY, FINAL
from optverify.studies.stage2.settings import Comparison, Stage2Settings
from optverify.tasks.images.settings import PRIMARY

DEFAULT = "tobyqa"
RIVALS = {"random": "random search", "gp-bo": "GP-BO", "quadratic-dfo": "quadratic DFO"}
# How an image measure is shown: its factor, and its unit.
UNITS = {FINAL: (100, "points"), EARLY: (100, "points"), CATASTROPHIC: (1, "updates a run")}
# The least gains worth having: 2 points of accuracy, and one bad update in every second run.
MARGINS = {FINAL: 0.02, EARLY: 0.02, CATASTROPHIC: 0.5}


def _beats_rivals(family: str, owner: Owner, method: str, name: str) -> list[Hypothesis]:
    def against(rival: str) -> Hypothesis:
        id_, statement = f"{family}-beats-{rival}", f"{name} beats {RIVALS[rival]}"
        return Hypothesis(
            id_, statement, owner, family, method, (rival,), FINAL, PRIMARY, margin=MARGINS[FINAL]
        )

    return list(map(against, RIVALS))


def _time_column(id_: str, promise: str, measure: str) -> Hypothesis:
    statement, margin = f"The time column {promise}", MARGINS[measure]
    return Hypothesis(
        id_,
        statement,
        "paper",
        "mechanism",
        PROPOSAL,
        ("no-time",),
        measure,
        PRIMARY,
        margin=margin,
    )


HYPOTHESES = [
    *_beats_rivals("proposal", "paper", PROPOSAL, "The published method"),
    _time_column("faster-improvement", "gives faster improvement", EARLY),
    _time_column("fewer-catastrophic-updates", "gives fewer catastrophic updates", CATASTROPHIC),
    _time_column("higher-final-accuracy", "gives higher final accuracy", FINAL),
    *_beats_rivals("default", "extension", DEFAULT, "Our extension"),
]


def own_hypotheses(config: Stage2Settings, main: str) -> list[Hypothesis]:
    """Without `compare`: each of the user's methods, or else the first, against all others."""
    methods = config.methods_in(config.primary)
    entries = config.compare or [
        Comparison(method=method, against=[other for other in methods if other != method])
        for method in ([m for m in methods if m in config.rivals] or methods[:1])
        if len(methods) > 1
    ]
    hypotheses = []
    for number, entry in enumerate(entries, 1):
        scenario, measure = entry.scenario or config.primary, entry.measure or main
        where = f" on {scenario}" * (scenario != config.primary)
        where += f" by {measure}" * (measure != main)
        for rival in entry.against:
            statement = f"{entry.method} beats {rival}{where}"
            hypotheses.append(
                Hypothesis(
                    id=statement.replace(" ", "-"),
                    statement=statement,
                    owner="user",
                    family=f"compare-{number}",
                    method=entry.method,
                    baselines=(rival,),
                    measure=measure,
                    scope=scenario,
                    margin=entry.margin,
                )
            )
    if twice := [name for name, count in Counter(h.id for h in hypotheses).items() if count > 1]:
        raise InputError(f"compare: two claims would both be called {twice[0]}")
    return hypotheses


def shown(difference: float, measure: str, on_images: bool) -> str:
    return f"{UNITS[measure][0] * difference:+z.2f}" if on_images else f"{difference:+z.3g}"


def evidence(test: Any, verdict: str, level: float, on_images: bool, units: str) -> str:
    """`test` is a row of corrected tests, and `units` names what was paired."""
    unit = UNITS[test.measure][1] if on_images else f"in {test.measure}"
    number = partial(shown, measure=test.measure, on_images=on_images)
    interval = f"95%: {number(test.ci_low)} to {number(test.ci_high)}"
    said = [
        f"{number(test.mean_difference)} {unit} "
        f"({interval if test.ci_high < float('inf') else 'no finite interval'}), "
        f"Holm p = {test.p_holm:.2g}. Median {number(test.median_difference)}; better on "
        f"{test.share_won * test.pairs:.0f} of {test.pairs} {units}."
    ]
    if verdict == "refuted" and test.gain < 0 and test.p_holm <= ALPHA:
        said += ["The difference is in the rival's favour."] * (test.least_gain > 0)
    elif too_small(test):
        said.append(
            f"A gain as large as the margin, {number(test.least_gain)[1:]}, is ruled out "
            f"(one-sided Holm p = {test.p_least_gain:.2g})."
        )
    elif verdict == "inconclusive":
        said += [f"With so few {units} no test can reject."] * (not can_reject(test.pairs, level))
        said.append(
            f"About {test.seeds_to_settle:.0f} {units} would probably settle it."
            if test.seeds_to_settle > 0
            else f"At this size of effect, {MOST_SEEDS} {units} would not settle it."
        )
    return " ".join(said)
