"""The work of one job, written out in full so that any change to it is seen."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from optverify.config.settings import Settings
from optverify.config.user_code import blamed, load_class, module_of
from optverify.errors import InputError
from optverify.methods.base import Method
from optverify.methods.cube import Cube
from optverify.methods.registry import METHODS, method_class
from optverify.methods.rivals import Rival
from optverify.storage import inputs
from optverify.storage.fingerprint import code_fingerprint, digest
from optverify.studies.stage2.settings import IMAGES, Stage2Settings
from optverify.tasks.base import TASKS, Context, Task
from optverify.tasks.own import OwnTask
from tobyqa.arrays import Array

SEARCH_CODE = ("optverify.studies.stage2.search", "optverify.tasks.own")


class TaskPlan(Settings):
    """All that decides what a task does with a seed."""

    reference: str
    settings: dict[str, Any]
    trials: int
    device: str
    inputs: tuple[str, ...] = ()
    code: str = ""
    files: str = ""  # the state of those that a user's code was seen to read

    @classmethod
    def of(cls, config: Stage2Settings) -> Self:
        """Enough to make the task, though not to keep its results."""
        return cls(
            reference=config.task_reference,
            settings=config.task_keywords(),
            trials=config.trials,
            device=config.device,
        )

    @property
    def is_users(self) -> bool:
        return self.reference not in TASKS.values()

    @cached_property
    def key(self) -> str:
        return digest(self.model_dump())

    def context(self, cache: Path) -> Context:
        return Context(self.trials, device=self.device, cache=cache, inputs=self.inputs)

    def fingerprinted(self, cache: Path, needed: tuple[str, ...]) -> "TaskPlan":
        module = module_of(self.reference)
        files = inputs.fingerprint(cache, module) if self.is_users else ""
        known: dict[str, Any] = {"inputs": needed, "code": code_fingerprint(module), "files": files}
        return TaskPlan(**self.model_dump() | known)

    def new_task(self, seed: int, scenario: str, cache: Path) -> Task:
        context = replace(self.context(cache), scenario=scenario)
        if not self.is_users:
            with blamed(self.reference, "creating it"):
                kind: type[Task] = load_class(self.reference, Task)
                return kind.in_context(context, seed, self.settings)
        task = OwnTask(self.reference, context, seed, self.settings, self.key)
        _refuse_edited(self.reference, self.code)
        return task


class Run(Settings):
    """A method in a scenario."""

    scenario: str
    method: str
    settings: dict[str, Any]
    checkpoints: list[int]  # smaller budgets at which the answer is scored too
    follow: bool  # the answer, from trial to trial
    rival: str | None = None  # the class of a user's own method
    code: str = ""
    files: str = ""
    search_code: str = ""

    @classmethod
    def of(cls, config: Stage2Settings, scenario: str, method: str, **overrides: Any) -> Self:
        checkpoints = sorted(config.checkpoints) if scenario == config.primary else []
        return cls(
            scenario=scenario,
            method=method,
            settings=config.settings_of(method, **overrides),
            checkpoints=checkpoints,
            follow=config.task == IMAGES,
            rival=config.rivals.get(method),
        )

    def fingerprinted(self, cache: Path) -> "Run":
        known = {"search_code": code_fingerprint(*SEARCH_CODE)}
        if self.rival:
            module = module_of(self.rival)
            known |= {"code": code_fingerprint(module), "files": inputs.fingerprint(cache, module)}
        else:
            entry = METHODS[self.method]
            known["code"] = code_fingerprint(f"optverify.methods.{entry.module}") + entry.class_name
        return self.model_copy(update=known)

    def cube(self, task: Task) -> Cube:
        return Cube(task.space, whole=self.rival is not None)

    def new_method(self, cube: Cube, start: Array, budget: int, seed: int) -> Method:
        if self.rival is None:
            kind = method_class(self.method)
            space = {"space": cube} if kind.takes_space else {}
            return kind(start, budget, seed, **space, **self.settings)
        method = Rival(self.rival, start, budget, seed, **self.settings)
        _refuse_edited(self.rival, self.code)
        return method


class Plan(Settings):
    task: TaskPlan
    runs: list[Run]
    seeds: dict[int, list[int]]  # for each seed, the places in `runs` of those that it has
    probe: bool = False
    threads: int = 1

    def users_modules(self) -> list[str]:
        classes = [self.task.reference] * self.task.is_users + [
            r.rival for r in self.runs if r.rival
        ]
        return [module_of(reference) for reference in classes]


def _refuse_edited(reference: str, planned: str) -> None:
    """Or its results would be filed under the old code."""
    if planned and planned != code_fingerprint(module_of(reference)):
        raise InputError(f"{reference} was edited while the workflow ran; run it again")
