"""The claims about Q-Mamba. Each is one Holm family, and all were fixed before any run."""

from dataclasses import dataclass

from optverify.stats.paired import ALPHA
from optverify.studies.qmamba.measures import GAIN, HELD_OUT_PERF, PERF, SPEED, WITH_TEACHERS
from optverify.studies.qmamba.settings import MAIN
from optverify.studies.qmamba.variants import MIXTURES, PUBLISHED, Variant
from qmamba.actions import PARAMETERS
from qmamba.registry import CONTROLS, OFFLINE, ONLINE

TRANSFER_MARGIN = 0.1  # of the mean gain: the paper says "comparable", and gives no number


@dataclass(frozen=True)
class Hypothesis:
    """`method` is ahead of every one of `baselines` by more than `margin`."""

    id: str
    statement: str
    baselines: tuple[str, ...]
    algorithm: str = "alg0"
    measure: str = PERF
    method: str = MAIN
    margin: float = 0.0

    @property
    def strictest_level(self) -> float:
        return ALPHA / len(self.baselines)


_GROUPS = {
    "offline": ("the five offline rivals", tuple(method for method in OFFLINE if method != MAIN)),
    "online": ("the three online rivals", ONLINE),
    "controls": ("random and constant control", CONTROLS),
}
RIVALS = [
    Hypothesis(
        f"qmamba-{algorithm}-beats-{group}",
        "Our check: " * (group == "controls") + f"Q-Mamba beats {label} on {algorithm.title()}",
        baselines,
        algorithm,
    )
    for algorithm in PARAMETERS
    for group, (label, baselines) in _GROUPS.items()
]
LEARNS = Hypothesis(
    "qmamba-learns",
    "Our check: Q-Mamba really learns, beating random control on held-out functions",
    ("random",),
    measure=HELD_OUT_PERF,
)
ABLATED = [
    Hypothesis(
        "qmamba-conservatism",
        "The conservative term helps (λ = 1 against 0)",
        (Variant(conservatism=0.0).name,),
    ),
    Hypothesis(
        "qmamba-last-weight",
        "Weighting the last parameter helps (β = 10 against 1)",
        (Variant(last_weight=1.0).name,),
    ),
    Hypothesis(
        "qmamba-mixture",
        "An even mix of taught and random data is best (μ = 0.5)",
        tuple(variant.name for variant in MIXTURES if variant != PUBLISHED),
    ),
]
TRANSFERS = Hypothesis(
    "qmamba-transfer",
    "Not retrained, Q-Mamba keeps up with the online rivals on MuJoCo",
    ONLINE,
    measure=GAIN,
    margin=-TRANSFER_MARGIN,
)
SCORED = [LEARNS, *RIVALS, *ABLATED, TRANSFERS]

# These differ from run to run, so their ids hold the word "seconds".
TIMED = [
    Hypothesis(
        "qmamba-seconds-online",
        "Q-Mamba does as well as the online rivals in under half their training time",
        ONLINE,
        measure=SPEED,
        margin=1.0,
    ),
    Hypothesis(
        "qmamba-seconds-with-teachers",
        "Our check: it does so with the time of its teachers and its data counted",
        ONLINE,
        measure=SPEED,
        method=WITH_TEACHERS,
        margin=1.0,
    ),
    Hypothesis(
        "qmamba-seconds-transformer",
        "Q-Mamba trains faster than Q-Transformer",
        ("q-transformer",),
        measure=SPEED,
    ),
]
