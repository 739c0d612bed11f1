"""The work of one job, written out in full so that any change to it is seen."""

from itertools import product
from typing import Any, Literal

from pydantic import ConfigDict

from optverify.config.settings import Settings
from optverify.errors import InputError
from optverify.methods.base import Method
from optverify.methods.registry import METHODS, method_class
from optverify.methods.rivals import Rival
from optverify.storage.fingerprint import code_fingerprint
from optverify.studies.stage2.settings import Stage2Settings
from optverify.tasks.images.settings import PRIMARY, Scenario, TaskSettings
from tobyqa.arrays import Array

Part = Literal["primary", "others"]
SEARCH_CODE = "optverify.studies.stage2.search"  # it imports the task and the trainer


class Run(Settings):
    scenario: Scenario
    method: str
    settings: dict[str, Any]
    budgets: list[int]
    code: str
    rival: str | None = None  # the class of a user's own method

    def new_method(self, start: Array, budget: int, seed: int) -> Method:
        if self.rival is None:
            return method_class(self.method)(start, budget, seed, **self.settings)
        method = Rival(self.rival, start, budget, seed, **self.settings)
        if self.code != _code(self.rival.partition(":")[0]):  # its result would be filed wrongly
            raise InputError(f"{self.rival} was edited while the workflow ran; run it again")
        return method


class Plan(Settings):
    model_config = ConfigDict(ser_json_inf_nan="constants")  # a rival's setting may be inf

    task: TaskSettings
    device: str
    seed: int
    runs: list[Run]
    probe: bool = False


def parts(config: Stage2Settings) -> list[Part]:
    """Each seed is two jobs. The primary scenario goes first, since the claims need only that."""
    return ["primary", "others"] if len(config.scenarios) > 1 else ["primary"]


def benchmark_plan(config: Stage2Settings, part: Part, seed: int) -> Plan:
    runs = [
        _run(config, scenario, method, config.settings_of(method), config.budgets_in(scenario))
        for scenario in config.scenarios
        if (scenario == PRIMARY) == (part == "primary")
        for method in config.methods_in(scenario)
    ]
    primary = part == "primary"
    return Plan(task=config.task(), device=config.device, seed=seed, runs=runs, probe=primary)


def tuning_plan(config: Stage2Settings, seed: int) -> Plan:
    """Every point of every grid, for the methods that the benchmark runs."""
    tuned = {config.settings_owner(method) for method in config.methods_in(PRIMARY)}
    runs = [
        _run(config, PRIMARY, method, config.settings_of(method, **point), [config.trials])
        for method, grid in config.tuning.grids.items()
        if method in tuned
        for point in grid_points(grid)
    ]
    return Plan(task=config.task(), device=config.device, seed=seed, runs=runs)


def grid_points(grid: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _run(
    config: Stage2Settings,
    scenario: Scenario,
    method: str,
    settings: dict[str, Any],
    budgets: list[int],
) -> Run:
    rival = config.rivals.get(method)
    code = _code(config.module_of(method)) + ("" if rival else METHODS[method].class_name)
    return Run(
        scenario=scenario, method=method, settings=settings, budgets=budgets, code=code, rival=rival
    )


def _code(module: str) -> str:
    return code_fingerprint(SEARCH_CODE, module)
