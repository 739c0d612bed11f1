"""Resolves and checks the whole config before any job starts."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, Field, ValidationError, create_model

from optverify.config.files import merge
from optverify.config.messages import did_you_mean, explained
from optverify.config.settings import Distinct, Location
from optverify.errors import InputError
from optverify.methods.registry import time_aware_rival
from optverify.studies.registry import STUDIES
from optverify.studies.stage2 import checks
from optverify.studies.stage2.settings import Stage2Settings
from optverify.tasks.images.gpu import why_no_gpu

PRESETS = ("smoke", "cpu", "gpu", "cifar-cpu")


def _results_folder(text: str) -> str:
    if set(text) & set("{}"):
        raise ValueError("Snakemake reads braces in a path as a wildcard")
    if any(path.is_file() for path in (Path(text), *Path(text).parents)):
        raise ValueError("a file is in the way of this folder")
    return str(Path(text))


def _run_name(text: str) -> str:
    taken = ("cache", "recorded", "paper-suite", *STUDIES)
    if text in taken or not re.fullmatch(r"\w[\w.-]*", text):
        raise ValueError(f"use letters, digits and . _ -, and none of {', '.join(taken)}")
    return text


def _study(name: str) -> str:
    if name not in STUDIES:
        raise ValueError(
            "unknown study" + (did_you_mean(name, STUDIES) or f"; choose from {', '.join(STUDIES)}")
        )
    return name


class TopLevel(Stage2Settings):
    """Stage 2's settings stand at the top, since they are the ones that people change."""

    preset: str
    name: Annotated[str, AfterValidator(_run_name)]
    results: Annotated[Location, AfterValidator(_results_folder)]
    cifar10_archive: Location
    studies: Annotated[list[Annotated[str, AfterValidator(_study)]], Field(min_length=1), Distinct]
    records_only: Annotated[list[Annotated[str, AfterValidator(_study)]], Distinct]
    replay: bool = True

    @property
    def out(self) -> Path:
        return Path(self.results, self.name)

    @property
    def cache(self) -> Path:
        return Path(self.results, "cache")


_tables: dict[str, Any] = {
    name: (table, Field({}, validate_default=True))
    for name, kind in STUDIES.items()
    if (table := kind.table_type or kind.settings_type) is not Stage2Settings
}
Config = create_model("Config", __base__=TopLevel, __module__=__name__, **_tables)


def resolve(overrides: Mapping[str, Any], presets: Path) -> tuple[Any, str]:
    """The base, then the preset, then the user's settings; and a line on which preset and why."""
    preset, reason = _choose_preset(overrides.get("preset", "auto"))
    merged: dict[str, Any] = {"name": preset, "studies": list(STUDIES)}
    merged["monotone_methods"] = ["no-time", time_aware_rival()]
    for name in ("base", preset):
        merged = merge(merged, yaml.safe_load((presets / f"{name}.yaml").read_bytes()))
    # A study that the user names or sets up is wanted here, not only from its record.
    named = overrides.get("studies")
    wanted = [*overrides, *(named if isinstance(named, list) else ())]
    merged["records_only"] = [name for name in merged["records_only"] if name not in wanted]
    merged = merge(merged | checks.defaults_for(overrides), {**overrides, "preset": preset})
    try:
        config, problems = checks.completed(Config.model_validate(merged), overrides)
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
