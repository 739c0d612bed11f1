"""The `streams` part of the config."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from optverify.config.messages import did_you_mean
from optverify.config.settings import Seeds, Settings
from optverify.methods.registry import METHODS, PROPOSAL, time_aware_rival
from optverify.studies.stage2.settings import Names, Some, Subset
from optverify.tasks.streams.public import DOWNLOADED, EMBEDDED
from optverify.tasks.streams.settings import StreamSettings
from optverify.tasks.streams.task import StreamTask

USUAL_METHODS = [PROPOSAL, "tobyqa", "random", "gp-bo", "quadratic-dfo", "optuna-gp", "optuna-tpe"]
USUAL_METHODS += ["frozen", "centre"]


def _among(known: Any, kind: str) -> AfterValidator:
    def checked(names: list[str]) -> list[str]:
        for name in (name for name in names if name not in known):
            raise ValueError(f"unknown {kind} {name!r}{did_you_mean(name, known)}")
        return names

    return AfterValidator(checked)


class StreamsSettings(Settings):
    """By default, each of the embedded table's nine stretches once."""

    task_settings: dict[str, Any] = Field({"table": EMBEDDED})
    seeds: Annotated[Seeds, Some] = Field(list(range(9)))
    trials: int = Field(default=30, ge=1, le=1000)
    scenarios: Annotated[Names, Some, _among(StreamTask.scenarios, "scenario")] = Field(["rolling"])
    methods: Annotated[Names, Some, _among(METHODS, "method")] = Field(
        default_factory=lambda: [*USUAL_METHODS, time_aware_rival()]
    )
    subsets: list[Subset] = Field([])
    seeds_per_job: int | None = Field(5, ge=1)
    copies: str | None = None  # of the public tables, for the record too

    @model_validator(mode="after")
    def _task_is_sound(self) -> Self:
        StreamSettings.model_validate(self.task_settings)
        return self


# The run kept in results/recorded/streams, fixed before it began: six stretches for each series and
# learner. Nothing was tuned on rows past the first 40%.
RECORDED = StreamsSettings(
    task_settings={"table": list(DOWNLOADED), "learner": ["trees", "network"], "part": [0.4, 1]},
    seeds=list(range(144)),
    scenarios=list(StreamTask.scenarios),
    methods=[*USUAL_METHODS, "botorch-time", "tobyqa-control", "hindsight"],
    subsets=[Subset(methods=["gp-bo"], seeds=72), Subset(methods=["botorch-time"], seeds=24)],
    seeds_per_job=12,
)
