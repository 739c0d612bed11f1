"""The part of the config that defines Stage 2."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from optverify.config.settings import Distinct, Settings
from optverify.methods.registry import METHODS, method_module
from optverify.methods.rivals import rival_keywords
from optverify.tasks.images.settings import PRIMARY, Scenario, TaskSettings

ANALYSIS_TABLES = (
    *("tests", "measures", "differences", "nulls", "means", "budget_means", "progress"),
    *("optimizer_seconds", "drift_curves", "drift_changes", "drift_summary", "power"),
)


def _free_name(name: str) -> str:
    if name in METHODS:
        raise ValueError("a built-in method has this name")
    # A spreadsheet would run such a cell as a formula, and matplotlib hides a label with _.
    if name[0] in "=+-@_" or name != name.strip() or not name.isprintable():
        raise ValueError("a name is one line, with no space at its ends, and no = + - @ _ first")
    return name


def _reference(text: str) -> str:
    found = re.fullmatch(r"(\w+(?:\.\w+)*)[:.](\w+)", text)
    if not found or found[1].endswith(".py"):
        raise ValueError("write module:Class, such as my_rival:Climber for a class in my_rival.py")
    return ":".join(found.groups())


RivalName = Annotated[str, Field(min_length=1, max_length=40), AfterValidator(_free_name)]
Reference = Annotated[str, AfterValidator(_reference)]
Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**31)]], Field(min_length=1, max_length=1000), Distinct
]


class TuningSettings(Settings):
    seeds: Seeds
    grids: dict[str, dict[str, Annotated[list[Any], Field(min_length=1)]]]


class Stage2Settings(TaskSettings):
    device: Literal["cpu", "cuda"]
    seeds: Seeds
    checkpoints: Annotated[list[Annotated[int, Field(ge=1)]], Distinct]
    scenarios: Annotated[list[Scenario], Field(min_length=1), Distinct]
    methods: Annotated[list[str], Field(min_length=1), Distinct]
    monotone_methods: Annotated[list[str], Distinct]
    rivals: dict[RivalName, Reference] = Field({}, max_length=100)
    method_settings: dict[str, dict[str, Any]]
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
        rivals = [name for name in self.rivals if name not in self.monotone_methods]
        extra = self.monotone_methods if scenario == PRIMARY else []
        return list(dict.fromkeys(self.methods + rivals + extra))

    def module_of(self, method: str) -> str:
        rival = self.rivals.get(method)
        return rival.partition(":")[0] if rival else method_module(method)

    def settings_owner(self, method: str) -> str:
        """The method whose settings this one takes: itself, unless it is an ablation."""
        return method if method in self.rivals else METHODS[method].ablates or method

    def budgets_in(self, scenario: Scenario) -> list[int]:
        """The numbers of trials after which the recommendation is retrained and tested."""
        early = self.checkpoints if scenario == PRIMARY else []
        return [*sorted(budget for budget in early if budget < self.trials), self.trials]

    def settings_of(self, method: str, /, **overrides: Any) -> dict[str, Any]:
        """Typed keyword arguments for a method's class."""
        owner = self.settings_owner(method)
        given = self.method_settings.get(owner, {}) | overrides
        if owner in self.rivals:
            return rival_keywords(self.rivals[owner], given)
        return METHODS[owner].settings(**given).model_dump(exclude_none=True)
