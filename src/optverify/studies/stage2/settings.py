"""The part of the config that defines Stage 2."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from optverify.config.messages import did_you_mean
from optverify.config.settings import Distinct, Seeds, Settings
from optverify.config.user_code import class_reference, load_class, module_of, typed_keywords
from optverify.methods.base import Method
from optverify.methods.registry import METHODS, method_module
from optverify.tasks.base import TASKS, Task
from optverify.tasks.images.settings import PRIMARY, ImageSettings

IMAGES = "images"
Names = Annotated[list[str], Distinct]
Some = Field(min_length=1)


def _free_name(name: str) -> str:
    if name in METHODS:
        raise ValueError("a built-in method has this name")
    # A spreadsheet would run such a cell as a formula, and matplotlib hides a label with _.
    if name[0] in "=+-@_" or name != name.strip() or not name.isprintable():
        raise ValueError("a name is one line, with no space at its ends, and no = + - @ _ first")
    return name


def _task(text: str) -> str:
    if text not in TASKS and not set(text) & set(":."):
        others = f"; choose from {', '.join(TASKS)}, or write module:Class for your own"
        raise ValueError("unknown task" + (did_you_mean(text, TASKS) or others))
    return text if text in TASKS else class_reference(text)


RivalName = Annotated[str, Field(min_length=1, max_length=40), AfterValidator(_free_name)]


class TuningSettings(Settings):
    seeds: Annotated[Seeds, Some]
    grids: dict[str, dict[str, Annotated[list[Any], Some]]]


class Comparison(Settings):
    """One Holm family, with a claim for each rival."""

    method: str
    against: Annotated[Names, Some]
    margin: float | None = Field(
        default=None, gt=0
    )  # the least gain worth having, in the score's unit
    scenario: str | None = None
    measure: str | None = None


class Subset(Settings):
    """Keeps costly runs to the first so many seeds. What is not named is not narrowed."""

    seeds: int = Field(ge=0)
    methods: Names = Field(default=[])
    scenarios: Names = Field(default=[])


class Stage2Settings(ImageSettings):
    task: Annotated[str, AfterValidator(_task)] = IMAGES
    task_settings: dict[str, Any] = Field({})
    device: Literal["cpu", "cuda"]
    seeds: Annotated[Seeds, Some]
    seeds_per_job: int | None = Field(None, ge=1)
    trials: int = Field(ge=1, le=1000)
    compress_trials: bool = False
    checkpoints: Annotated[list[Annotated[int, Field(ge=1)]], Distinct]
    scenarios: Names  # empty until the task has been asked for its own
    methods: Names
    monotone_methods: Names
    rivals: dict[RivalName, Annotated[str, AfterValidator(class_reference)]] = Field(
        {}, max_length=100
    )
    method_settings: dict[str, dict[str, Any]]
    subsets: list[Subset] = Field([])
    compare: list[Comparison] = Field([], max_length=100)
    tuning: TuningSettings

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.task == IMAGES and PRIMARY not in self.scenarios:
            raise ValueError(f"scenarios must include {PRIMARY}, on which every claim is tested")
        if shared := sorted(set(self.seeds) & set(self.tuning.seeds)):
            raise ValueError(f"seeds {shared} are also tuning.seeds; the two must not overlap")
        return self

    @property
    def primary(self) -> str:
        return PRIMARY if self.task == IMAGES else self.scenarios[0]

    @property
    def task_reference(self) -> str:
        return TASKS.get(self.task, self.task)

    def task_class(self) -> type[Task]:
        kind: type[Task] = load_class(self.task_reference, Task)
        return kind

    def task_keywords(self) -> dict[str, Any]:
        if self.task == IMAGES:
            return self.model_dump(include=set(ImageSettings.model_fields))
        return typed_keywords(self.task_class(), self.task_settings)

    def methods_in(self, scenario: str) -> list[str]:
        rivals = [name for name in self.rivals if name not in self.monotone_methods]
        extra = self.monotone_methods if scenario == self.primary else []
        named = dict.fromkeys(self.methods + rivals + extra)
        return [method for method in named if self.seeds_of(scenario, method)]

    def seeds_of(self, scenario: str, method: str) -> list[int]:
        counts = [
            subset.seeds
            for subset in self.subsets
            if scenario in (subset.scenarios or [scenario])
            and method in (subset.methods or [method])
        ]
        return self.seeds[: min(counts, default=None)]

    def module_of(self, method: str) -> str:
        return module_of(self.rivals[method]) if method in self.rivals else method_module(method)

    def settings_owner(self, method: str) -> str:
        """The method whose settings this one takes: itself, unless it is an ablation."""
        return method if method in self.rivals else METHODS[method].ablates or method

    def settings_of(self, method: str, /, **overrides: Any) -> dict[str, Any]:
        """Typed keyword arguments for a method's class."""
        owner = self.settings_owner(method)
        given = self.method_settings.get(owner, {}) | overrides
        if owner in self.rivals:
            return typed_keywords(load_class(self.rivals[owner], Method), given)
        return METHODS[owner].settings(**given).model_dump(exclude_none=True)
