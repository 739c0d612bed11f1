"""Finds the mistakes in Stage 2's part of the config, and in users' classes, before any job."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
from pydantic import ValidationError

from optverify.config.messages import did_you_mean, explained
from optverify.errors import InputError
from optverify.methods.cube import Cube
from optverify.methods.registry import METHODS
from optverify.methods.rivals import Rival
from optverify.studies.stage2.plan import TaskPlan
from optverify.studies.stage2.settings import IMAGES, Stage2Settings
from optverify.tasks.base import Task
from optverify.tasks.images.settings import ImageSettings

MOST_GRID_POINTS = 1000
IMAGE_MEASURES = ("test_accuracy", "test_accuracy_over_budgets", "catastrophic_updates")


def defaults_for(given: Mapping[str, Any]) -> dict[str, Any]:
    """What takes the place of the presets' values in a study of one's own."""
    if given.get("task", IMAGES) == IMAGES:
        return {"studies": ["stage2"], "monotone_methods": []} if given.get("compare") else {}
    lists: dict[str, Any] = {name: [] for name in ("scenarios", "monotone_methods", "checkpoints")}
    methods = ["tobyqa", "random", "optuna-tpe"]
    return lists | {"studies": ["stage2"], "methods": methods, "method_settings": {}}


def completed(config: Any, given: Mapping[str, Any]) -> tuple[Any, list[str]]:
    """The config with what only the task knows filled in, and its problems."""
    try:
        known = config.task_class().scenarios
        if isinstance(known, str) or not known or not all(isinstance(s, str) for s in known):
            raise InputError(f"{config.task}: scenarios must be a tuple of names")
        config = config.model_copy(update={"scenarios": config.scenarios or list(known)})
        if problems := list(_unknown("scenarios", "scenario", config.scenarios, known)):
            return config, problems
        task = TaskPlan.of(config).new_task(config.seeds[0], config.primary, config.cache)
    except InputError as error:
        return config, [f"task: {error}"]
    problems = [*_task_problems(config, task, given), *_method_problems(config, task)]
    return config, problems or list(_claim_problems(config))


def grid_points(grid: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _unknown(place: str, kind: str, names: Any, known: Any, hint: str = "") -> Iterator[str]:
    for name in (name for name in names if name not in known):
        advice = did_you_mean(name, known) or f"; choose from {', '.join(known)}{hint}"
        yield f"{place}: unknown {kind} {name!r}{advice}"


def _task_problems(config: Stage2Settings, task: Task, given: Mapping[str, Any]) -> Iterator[str]:
    if not Cube(task.space).axes.any():
        yield "space: every parameter is pinned, so there is nothing to search"
    if config.task == IMAGES:
        yield from config.image_problems()
        if config.task_settings:
            yield "task_settings: the task `images` has its settings at the top level"
    else:
        for key in (key for key in given if key in ImageSettings.model_fields):
            yield f"{key}: only the task `images` reads this; {config.task} takes task_settings"


def _method_problems(config: Stage2Settings, task: Task) -> Iterator[str]:
    known = [*METHODS, *config.rivals]
    for place, names in {
        "methods": config.methods,
        "monotone_methods": config.monotone_methods,
        "method_settings": config.method_settings,
        "tuning.grids": config.tuning.grids,
        "subsets": [method for subset in config.subsets for method in subset.methods],
    }.items():
        yield from _unknown(place, "method", names, known, ", or name your own class in `rivals`")
    offered = config.task_class().scenarios
    for subset in config.subsets:
        yield from _unknown("subsets", "scenario", subset.scenarios, offered)
    if not config.methods_in(config.primary):
        yield f"methods: none is left to run on {config.primary}"
    for method in known:
        grid = config.tuning.grids.get(method, {})
        if config.settings_owner(method) != method:
            if grid or method in config.method_settings:
                yield f"{method}: an ablation takes the settings of {config.settings_owner(method)}"
        elif problems := _settings_problems(config, task, method, "method_settings", {}):
            yield from problems
        elif math.prod(map(len, grid.values())) > MOST_GRID_POINTS:
            yield f"tuning.grids.{method}: a grid may have up to {MOST_GRID_POINTS} points"
        else:
            for point in grid_points(grid):
                yield from _settings_problems(config, task, method, "tuning.grids", point)


def _settings_problems(
    config: Stage2Settings, task: Task, method: str, place: str, point: dict[str, Any]
) -> list[str]:
    try:
        settings = config.settings_of(method, **point)
        if method in config.rivals:  # only its own constructor knows what it accepts
            centre = np.full(len(task.space), 0.5)
            Rival(config.rivals[method], centre, config.trials, 0, **settings)
    except ValidationError as error:
        return list(explained(error, METHODS[method].settings, place, method))
    except InputError as error:
        return [f"rivals.{method}: {error}"]
    return []


def _claim_problems(config: Stage2Settings) -> Iterator[str]:
    seen = set()
    for number, entry in enumerate(config.compare):
        place, scenario = f"compare.{number}", entry.scenario or config.primary
        yield from _unknown(place, "scenario", [scenario], config.scenarios)
        sides, running = (entry.method, *entry.against), config.methods_in(scenario)
        yield from _unknown(place, "method", sides, running, ", or add it to `methods`")
        if entry.method in entry.against:
            yield f"{place}: {entry.method} is compared with itself"
        for claim in ((entry.method, rival, scenario, entry.measure) for rival in entry.against):
            if claim in seen:
                yield f"{place}: {claim[0]} is compared with {claim[1]} twice"
            seen.add(claim)
        if config.task == IMAGES:
            measure = entry.measure or IMAGE_MEASURES[0]
            yield from _unknown(place, "measure", [measure], IMAGE_MEASURES)
            if "accuracy" in measure and (entry.margin or 0) >= 1:
                yield f"{place}.margin: accuracy is a fraction, so 2 points are 0.02"
