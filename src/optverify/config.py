"""Resolves and checks the whole config before any job starts."""

import ctypes
import difflib
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from optverify.errors import InputError
from optverify.methods.registry import METHODS
from optverify.paper_suite.settings import PaperSuiteSettings
from optverify.stage1.settings import Stage1Settings
from optverify.stage2.plan import grid_points
from optverify.stage2.settings import Stage2Settings

PRESETS = ("smoke", "cpu", "gpu", "cifar-cpu")
NAMED_DATA = ("digits", "cifar10")


class Config(Stage2Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # a folder may be called 2024

    preset: str
    results: str = Field(min_length=1)
    data: str = Field(min_length=1)
    cifar10_archive: str = Field(min_length=1)
    image_size: int = Field(ge=4, le=256)
    stage1: Stage1Settings
    paper_suite: PaperSuiteSettings


def resolve(overrides: Mapping[str, Any], presets: Path) -> tuple[Config, str]:
    """The base, then the preset, then the user's settings; and a line on which preset and why."""
    preset, reason = _choose_preset(overrides.get("preset", "auto"))
    merged: dict[str, Any] = {}
    for name in ("base", preset):
        merged = _merge(merged, yaml.safe_load((presets / f"{name}.yaml").read_bytes()))
    merged = _merge(merged, {**overrides, "preset": preset})
    if isinstance(merged["data"], str) and merged["data"] not in NAMED_DATA:
        merged["data"] = str(Path(merged["data"]).expanduser())
    try:
        config = Config.model_validate(merged)
        problems = [*_method_problems(config), *_data_problems(config)]
    except ValidationError as error:
        problems = list(_explained(error, Config))
    if problems:
        raise InputError("\n  ".join(["The config is not valid:", *dict.fromkeys(problems)]))
    return config, f"Preset {preset}: {reason}."


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. Lists and the search space are replaced whole."""
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if nested and key != "space" else value
    return merged


def _choose_preset(asked: Any) -> tuple[str, str]:
    if asked in PRESETS:
        return asked, "named in the config"
    if asked != "auto":
        raise InputError(f"preset: {asked!r} is none of auto, {', '.join(PRESETS)}")
    try:
        ctypes.CDLL("libcuda.so.1")  # spares most machines the seconds that torch takes to load
    except OSError:
        return "cpu", "none was named, and this machine has no NVIDIA driver"
    trial = "import torch; torch.ones(1, device='cuda', dtype=torch.bfloat16).sum().item()"
    if subprocess.run([sys.executable, "-c", trial], capture_output=True).returncode:
        return "cpu", "none was named, and torch cannot compute on a GPU here"
    return "gpu", "none was named, and CUDA works"


def _explained(error: ValidationError, model: type[BaseModel], *prefix: str) -> Iterator[str]:
    for problem in error.errors():
        place = ".".join(str(part) for part in (*prefix, *problem["loc"]) if part != "[key]")
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            close = difflib.get_close_matches(str(problem["loc"][-1]), _keys(model), n=1)
            message = "unknown key" + (f"; did you mean {close[0]}?" if close else "")
        elif not isinstance(problem["input"], dict):
            message += f" (got {problem['input']!r:.80})"
        yield f"{place}: {message}" if place else message


def _keys(model: type[BaseModel]) -> set[str]:
    schema = model.model_json_schema()
    tables = [schema, *schema.get("$defs", {}).values()]
    return {key for table in tables for key in table.get("properties", ())}


def _method_problems(config: Config) -> Iterator[str]:
    given = [("method_settings", *item) for item in config.method_settings.items()]
    for method, grid in config.tuning.grids.items():
        given += [("tuning.grids", method, point) for point in grid_points(grid)]
    for place, method, settings in given:
        entry = METHODS[method]
        if entry.ablates:
            yield f"{place}.{method}: an ablation takes the settings of {entry.ablates}"
            continue
        try:
            entry.settings.model_validate(settings)
        except ValidationError as error:
            yield from _explained(error, entry.settings, place, method)


def _data_problems(config: Config) -> Iterator[str]:
    if config.data not in NAMED_DATA and not Path(config.data).exists():
        yield f"data: {config.data!r} is not digits, cifar10, or a folder or file that exists"
    if config.image_size < config.training.stem_stride + 2:
        yield "image_size must be at least training.stem_stride + 2"
