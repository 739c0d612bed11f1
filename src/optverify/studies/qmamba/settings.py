"""The `qmamba` part of the config."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from optverify.config.settings import Distinct, Seeds, Settings
from qmamba.arguments import MOST_DECISIONS
from qmamba.registry import CONTROLS, OFFLINE, ONLINE

MAIN = "q-mamba"
LONG = "q-mamba-long"  # on the first seed alone, with `long_updates`
OURS, LOG_CONSTANT = EXTENSION = ("feedback", "log-constant")  # both learn from log error
USUAL = (*OFFLINE, *ONLINE, *CONTROLS)
METHODS = (MAIN, LONG, *USUAL[1:], "schedule", *EXTENSION)
Algorithm = Literal["alg0", "alg1", "alg2"]
Task = Literal["HalfCheetah", "Hopper", "Ant"]

MODEL = ["algorithm", "method", "seed"]  # the columns that name one trained controller
KEPT = (MAIN, LONG, OURS)  # a run keeps one controller of each
CONTROLLER_FILE = "controllers/{}.safetensors"


def controller_name(algorithm: str, method: str) -> str:
    return algorithm if method == MAIN else f"{algorithm}-{method}"


def _known(method: str) -> str:
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    return method


SeedCount = Annotated[int, Field(ge=0, le=1000)]
Runs = Annotated[int, Field(ge=1, le=1000)]
Generations = Annotated[int, Field(ge=2, le=5000)]


class Budget(Settings):
    """What one algorithm's methods may spend, for each training seed."""

    seeds: Seeds  # none leaves the algorithm out
    episodes: int = Field(ge=12, le=10**7)  # of each online controller, and of each tuned control
    trajectories: int = Field(ge=4, le=200_000)
    updates: int = Field(ge=1, le=10**7)
    batch_size: int = Field(ge=1, le=4096)


class Transfer(Settings):
    seeds: SeedCount  # the first so many of alg0's
    tasks: Annotated[tuple[Task, ...], Field(min_length=1), Distinct]
    generations: Generations
    steps: int = Field(ge=1, le=10_000)
    runs: Runs


class QMambaSettings(Settings):
    methods: Annotated[tuple[Annotated[str, AfterValidator(_known)], ...], Distinct]
    generations: Generations
    checkpoints: int = Field(ge=1, le=1000)
    selection_runs: Runs
    runs: Runs
    alg0: Budget
    alg1: Budget
    alg2: Budget
    ablation_seeds: SeedCount  # the first so many of alg0's
    transfer: Transfer
    job_size: Literal["seed", "model"]
    shared: bool = False  # whether all seeds use the first one's teachers, data and controls
    long_updates: int = Field(default=47_100, ge=1, le=10**7)
    record: str | None = Field(default=None, pattern=r"^qmamba-[a-z0-9-]+$")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if MAIN not in self.methods or len(self.methods) < 2:
            raise ValueError(f"methods must include {MAIN} and another to compare it with")
        if not self.alg0.seeds:
            raise ValueError("alg0.seeds needs at least one seed")
        for name, budget in self.budgets().items():
            if self.checkpoints > min(budget.updates, budget.episodes):
                raise ValueError(f"checkpoints may not exceed {name}.updates or {name}.episodes")
            if budget.batch_size > budget.trajectories:
                raise ValueError(f"{name}.batch_size may not exceed {name}.trajectories")
            if budget.trajectories * self.generations > MOST_DECISIONS:
                most = f"{MOST_DECISIONS // 10**6} million"
                raise ValueError(f"{name}.trajectories × generations may not exceed {most}")
        return self

    def budgets(self) -> dict[str, Budget]:
        """Of the algorithms that run."""
        return {
            name: budget for name in get_args(Algorithm) if (budget := getattr(self, name)).seeds
        }

    def trained_once(self) -> tuple[str, ...]:
        """With the first seed. Every seed still scores them on its own runs."""
        return (LONG, *ONLINE, "constant", "schedule", LOG_CONSTANT) if self.shared else (LONG,)

    def transferred(self) -> list[str]:
        return [method for method in self.methods if method == MAIN or method not in OFFLINE]


# The run kept in results/recorded/qmamba. These budgets were fixed before any test result was seen.
RECORDED = QMambaSettings(
    methods=USUAL,
    generations=50,
    checkpoints=5,
    selection_runs=6,
    runs=19,
    alg0=Budget(
        seeds=list(range(8)), episodes=1500, trajectories=3000, updates=1200, batch_size=32
    ),
    alg1=Budget(seeds=[0, 1, 2], episodes=600, trajectories=1000, updates=600, batch_size=16),
    alg2=Budget(seeds=[0, 1, 2], episodes=600, trajectories=1000, updates=600, batch_size=16),
    ablation_seeds=8,
    transfer=Transfer(seeds=8, tasks=get_args(Task), generations=50, steps=100, runs=1),
    job_size="seed",
)
