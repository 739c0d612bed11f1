"""The claims about Q-Mamba. Each is one Holm family."""

from typing import get_args

from optverify.stats.claims import Owner
from optverify.stats.hypotheses import Hypothesis
from optverify.studies.qmamba.measures import (
    GAIN,
    HELD_OUT_PERF,
    LOG_ERROR,
    PERF,
    SPEED,
    WITH_TEACHERS,
)
from optverify.studies.qmamba.settings import LOG_CONSTANT, MAIN, OURS, Algorithm
from optverify.studies.qmamba.variants import MIXTURES, PUBLISHED, Variant
from qmamba.registry import CONTROLS, OFFLINE, ONLINE

PERF_MARGIN = 0.001  # below every lead in the published table, of which the least is 0.0018
LOG_MARGIN = 0.1  # decades: a fifth less error
MARGINS = {PERF: PERF_MARGIN, HELD_OUT_PERF: PERF_MARGIN, LOG_ERROR: LOG_MARGIN}
TRANSFER_MARGIN = 0.1  # of the mean gain: the paper says "comparable", and gives no number


def _claimed(
    id_: str,
    statement: str,
    baselines: tuple[str, ...],
    algorithm: str = "alg0",
    measure: str = PERF,
    method: str = MAIN,
    lead: float = 0.0,
    owner: Owner = "paper",
) -> Hypothesis:
    margin = None if lead else MARGINS.get(measure)
    return Hypothesis(
        id_, statement, owner, id_, method, baselines, measure, algorithm, lead, margin=margin
    )


_GROUPS = {
    "offline": ("the five offline rivals", tuple(method for method in OFFLINE if method != MAIN)),
    "online": ("the three online rivals", ONLINE),
    "controls": ("random and constant control", CONTROLS),
}
RIVALS = [
    _claimed(
        f"qmamba-{algorithm}-beats-{group}",
        f"Q-Mamba beats {label} on {algorithm.title()}",
        baselines,
        algorithm,
        owner="check" if group == "controls" else "paper",
    )
    for algorithm in get_args(Algorithm)
    for group, (label, baselines) in _GROUPS.items()
]
RIVALS.append(
    _claimed(
        "qmamba-alg0-beats-schedule",
        "Q-Mamba beats a tuned schedule on Alg0",
        ("schedule",),
        owner="check",
    )
)
# The paper says nothing of log error, so these are our checks.
BY_LOG_ERROR = [
    _claimed(
        f"qmamba-log-error-{group}",
        f"By log error, Q-Mamba beats {label} on Alg0",
        baselines,
        measure=LOG_ERROR,
        owner="check",
    )
    for group, (label, baselines) in (
        _GROUPS | {"schedule": ("a tuned schedule", ("schedule",))}
    ).items()
]
EXTENDED = _claimed(
    "qmamba-extension",
    "Our controller of Alg0 ends 0.25 decades below both tuned constants",
    ("constant", LOG_CONSTANT),
    measure=LOG_ERROR,
    method=OURS,
    lead=0.25,
    owner="extension",
)
LEARNS = _claimed(
    "qmamba-learns",
    "Q-Mamba learns: it beats random control on held-out functions",
    ("random",),
    measure=HELD_OUT_PERF,
    owner="check",
)
ABLATED = [
    _claimed(
        "qmamba-conservatism",
        "The conservative term helps (λ = 1 against 0)",
        (Variant(conservatism=0.0).name,),
    ),
    _claimed(
        "qmamba-last-weight",
        "Weighting the last parameter helps (β = 10 against 1)",
        (Variant(last_weight=1.0).name,),
    ),
    _claimed(
        "qmamba-mixture",
        "An even mix of taught and random data is best (μ = 0.5)",
        tuple(variant.name for variant in MIXTURES if variant != PUBLISHED),
    ),
]
TRANSFERS = _claimed(
    "qmamba-transfer",
    "Not retrained, Q-Mamba keeps up with the online rivals on MuJoCo",
    ONLINE,
    measure=GAIN,
    lead=-TRANSFER_MARGIN,
)
SCORED = [LEARNS, *RIVALS, *BY_LOG_ERROR, *ABLATED, TRANSFERS, EXTENDED]

# These differ from run to run, so their ids hold the word "seconds".
TIMED = [
    _claimed(
        "qmamba-seconds-online",
        "Q-Mamba does as well as the online rivals in under half their training time",
        ONLINE,
        measure=SPEED,
        lead=1.0,
    ),
    _claimed(
        "qmamba-seconds-with-teachers",
        "It needs under half that time with its teachers and its data counted",
        ONLINE,
        measure=SPEED,
        method=WITH_TEACHERS,
        owner="check",
        lead=1.0,
    ),
    _claimed(
        "qmamba-seconds-transformer",
        "Q-Mamba trains faster than Q-Transformer",
        ("q-transformer",),
        measure=SPEED,
    ),
]
