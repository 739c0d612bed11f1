"""Stage 2's claims: the nine on TOBYQA, in three families fixed before any run, or a user's."""

from collections import Counter

from optverify.errors import InputError
from optverify.methods.registry import PROPOSAL
from optverify.stats.claims import Owner
from optverify.stats.hypotheses import Hypothesis
from optverify.stats.wording import Scale
from optverify.studies.stage2.measures import CATASTROPHIC, EARLY, FINAL
from optverify.studies.stage2.settings import Comparison, Stage2Settings
from optverify.studies.stage2.study import RIVALS
from optverify.tasks.images.settings import PRIMARY

DEFAULT = "tobyqa"
POINTS = Scale(100, "accuracy points", 1)
SCALES = {FINAL: POINTS, EARLY: POINTS, CATASTROPHIC: Scale(1, "updates a run", 1, -1)}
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


def scale_of(measure: str, on_images: bool) -> Scale:
    return SCALES[measure] if on_images else Scale(1, f"in {measure}", None, -1)
