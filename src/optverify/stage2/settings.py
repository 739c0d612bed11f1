"""The part of the config that defines Stage 2."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from optverify.methods.registry import METHODS
from optverify.settings import Distinct, Settings
from optverify.stage2.task_settings import PRIMARY, Scenario, TaskSettings


def _known_method(name: str) -> str:
    if name not in METHODS:
        raise ValueError(f"unknown method {name!r}; choose from {', '.join(METHODS)}")
    return name


MethodName = Annotated[str, AfterValidator(_known_method)]
Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**31)]], Field(min_length=1, max_length=1000), Distinct
]


class TuningSettings(Settings):
    seeds: Seeds
    grids: dict[MethodName, dict[str, Annotated[list[Any], Field(min_length=1)]]]


class Stage2Settings(TaskSettings):
    device: Literal["cpu", "cuda"]
    seeds: Seeds
    checkpoints: Annotated[list[Annotated[int, Field(ge=1)]], Distinct]
    scenarios: Annotated[list[Scenario], Field(min_length=1), Distinct]
    methods: Annotated[list[MethodName], Field(min_length=1), Distinct]
    monotone_methods: Annotated[list[MethodName], Distinct]
    method_settings: dict[MethodName, dict[str, Any]]
    tuning: TuningSettings

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if PRIMARY not in self.scenarios:
            raise ValueError(f"scenarios must include {PRIMARY}, on which every claim is tested")
        if shared := sorted(set(self.seeds) & set(self.tuning.seeds)):
            raise ValueError(f"seeds {shared} are also tuning.seeds; the two must not overlap")
        return self

    def task(self) -> TaskSettings:
        return TaskSettings(**{name: getattr(self, name) for name in TaskSettings.model_fields})

    def methods_in(self, scenario: Scenario) -> list[str]:
        extra = self.monotone_methods if scenario == PRIMARY else []
        return list(dict.fromkeys(self.methods + extra))

    def budgets_in(self, scenario: Scenario) -> list[int]:
        """The numbers of trials after which the recommendation is retrained and tested."""
        early = self.checkpoints if scenario == PRIMARY else []
        return [*sorted(budget for budget in early if budget < self.trials), self.trials]

    def settings_of(self, method: str, **overrides: Any) -> dict[str, Any]:
        """Typed keyword arguments for a method's class."""
        owner = METHODS[method].ablates or method
        given = self.method_settings.get(owner, {}) | overrides
        return METHODS[owner].settings(**given).model_dump(exclude_none=True)
