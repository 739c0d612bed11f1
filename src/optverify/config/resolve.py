"""Resolves and checks the whole config before any job starts."""

import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import yaml
from pydantic import AfterValidator, Field, ValidationError

from optverify.config.files import merge
from optverify.config.messages import did_you_mean, explained
from optverify.errors import InputError
from optverify.methods.registry import METHODS
from optverify.methods.rivals import Rival
from optverify.studies.paper_suite.settings import PaperSuiteSettings
from optverify.studies.qmamba.settings import QMambaSettings
from optverify.studies.stage1.settings import Stage1Settings
from optverify.studies.stage2.plan import grid_points
from optverify.studies.stage2.settings import Stage2Settings
from optverify.tasks.images.gpu import why_no_gpu
from optverify.tasks.images.settings import HYPERPARAMETERS

PRESETS = ("smoke", "cpu", "gpu", "cifar-cpu")
NAMED_DATA = ("digits", "cifar10")
MOST_GRID_POINTS = 1000


def _results_folder(text: str) -> str:
    if set(text) & set("{}"):
        raise ValueError("Snakemake reads braces in a path as a wildcard")
    if any(path.is_file() for path in (Path(text), *Path(text).parents)):
        raise ValueError("a file is in the way of this folder")
    return str(Path(text))


Location = Annotated[str, Field(min_length=1), AfterValidator(os.path.expanduser)]


class Config(Stage2Settings):
    preset: str
    results: Annotated[Location, AfterValidator(_results_folder)]
    data: Location
    cifar10_archive: Location
    image_size: int = Field(ge=4, le=256)
    stage1: Stage1Settings
    paper_suite: PaperSuiteSettings
    qmamba: QMambaSettings


def resolve(overrides: Mapping[str, Any], presets: Path) -> tuple[Config, str]:
    """The base, then the preset, then the user's settings; and a line on which preset and why."""
    preset, reason = _choose_preset(overrides.get("preset", "auto"))
    merged: dict[str, Any] = {}
    for name in ("base", preset):
        merged = merge(merged, yaml.safe_load((presets / f"{name}.yaml").read_bytes()))
    merged = merge(merged, {**overrides, "preset": preset})
    try:
        config = Config.model_validate(merged)
        problems = [*_method_problems(config), *_data_problems(config)]
    except ValidationError as error:
        problems = list(explained(error, Config))
    if problems:
        raise InputError("\n  ".join(["The config is not valid:", *dict.fromkeys(problems)]))
    return config, f"Preset {preset}: {reason}."


def _choose_preset(asked: Any) -> tuple[str, str]:
    if asked in PRESETS:
        return asked, "named in the config"
    if asked != "auto":
        raise InputError(f"preset: {asked!r} is none of auto, {', '.join(PRESETS)}")
    if why_no_gpu():
        return "cpu", f"none was named, and {why_no_gpu()}"
    return "gpu", "none was named, and CUDA works"


def _method_problems(config: Config) -> Iterator[str]:
    known = [*METHODS, *config.rivals]
    for place, names in {
        "methods": config.methods,
        "monotone_methods": config.monotone_methods,
        "method_settings": config.method_settings,
        "tuning.grids": config.tuning.grids,
    }.items():
        for name in (name for name in names if name not in known):
            others = f"; choose from {', '.join(known)}, or name your own class in `rivals`"
            yield f"{place}: unknown method {name!r}{did_you_mean(name, known) or others}"
    for method in known:
        grid = config.tuning.grids.get(method, {})
        if config.settings_owner(method) != method:
            if grid or method in config.method_settings:
                yield f"{method}: an ablation takes the settings of {config.settings_owner(method)}"
        elif problems := _settings_problems(config, method, "method_settings", {}):
            yield from problems
        elif math.prod(map(len, grid.values())) > MOST_GRID_POINTS:
            yield f"tuning.grids.{method}: a grid may have up to {MOST_GRID_POINTS} points"
        else:
            for point in grid_points(grid):
                yield from _settings_problems(config, method, "tuning.grids", point)


def _settings_problems(config: Config, method: str, place: str, point: dict[str, Any]) -> list[str]:
    try:
        settings = config.settings_of(method, **point)
        if method in config.rivals:  # only its own constructor knows what it accepts
            centre = np.full(len(HYPERPARAMETERS), 0.5)
            Rival(config.rivals[method], centre, config.trials, 0, **settings)
    except ValidationError as error:
        return list(explained(error, METHODS[method].settings, place, method))
    except InputError as error:
        return [f"rivals.{method}: {error}"]
    return []


def _data_problems(config: Config) -> Iterator[str]:
    if config.data not in NAMED_DATA and not Path(config.data).exists():
        yield f"data: {config.data!r} is not digits, cifar10, or a folder or file that exists"
    if config.image_size < config.training.stem_stride + 2:
        yield "image_size must be at least training.stem_stride + 2"
