"""The work of one job, written out in full so that any change to it is seen."""

from itertools import product
from typing import Any, Literal

from optverify.fingerprint import code_fingerprint
from optverify.methods.registry import METHODS, method_module
from optverify.settings import Settings
from optverify.stage2.settings import Stage2Settings
from optverify.stage2.task_settings import PRIMARY, Scenario, TaskSettings

Part = Literal["primary", "others"]
SEARCH_CODE = "optverify.stage2.search"  # it imports the task and the trainer


class Run(Settings):
    scenario: Scenario
    method: str
    settings: dict[str, Any]
    budgets: list[int]
    code: str


class Plan(Settings):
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
        _run(scenario, method, config.settings_of(method), config.budgets_in(scenario))
        for scenario in config.scenarios
        if (scenario == PRIMARY) == (part == "primary")
        for method in config.methods_in(scenario)
    ]
    primary = part == "primary"
    return Plan(task=config.task(), device=config.device, seed=seed, runs=runs, probe=primary)


def tuning_plan(config: Stage2Settings, seed: int) -> Plan:
    """Every point of every grid, for the methods that the benchmark runs."""
    tuned = {METHODS[method].ablates or method for method in config.methods_in(PRIMARY)}
    runs = [
        _run(PRIMARY, method, config.settings_of(method, **point), [config.trials])
        for method, grid in config.tuning.grids.items()
        if method in tuned
        for point in grid_points(grid)
    ]
    return Plan(task=config.task(), device=config.device, seed=seed, runs=runs)


def grid_points(grid: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _run(scenario: Scenario, method: str, settings: dict[str, Any], budgets: list[int]) -> Run:
    code = code_fingerprint(SEARCH_CODE, method_module(method)) + METHODS[method].class_name
    return Run(scenario=scenario, method=method, settings=settings, budgets=budgets, code=code)
