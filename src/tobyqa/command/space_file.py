"""space.toml: a table for each parameter."""

import logging
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tobyqa.parameters import KINDS, Float, Listed, Parameter
from tobyqa.space import NamedSpace, Params

RANGE_KEYS, LIST_KEYS = ("low", "high", "log", "step"), ("options", "choices", "values")
COMMON_KEYS = ("type", "when", "start", "assume")
EXAMPLE = "[rate], and below it low = 0.001 and high = 1.0"

logger = logging.getLogger("tobyqa")


@dataclass(frozen=True)
class SpaceFile:
    space: NamedSpace
    assume: Params


def read_space(path: Path, explain: bool = False) -> SpaceFile:
    """With `explain`, it points out a range that may have been meant as whole numbers."""
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
        if not tables:
            raise ValueError(f"there is no parameter; write one as {EXAMPLE}")
        parameters = {name: _parameter(name, table, explain) for name, table in tables.items()}
        start, assume = (
            {name: table[key] for name, table in tables.items() if key in table}
            for key in ("start", "assume")
        )
        return SpaceFile(NamedSpace(parameters, start), assume)
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not saved as UTF-8, which TOML requires ({error})") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"in {path}: {error}") from None


def _parameter(name: str, table: Any, explain: bool) -> Parameter:
    if not isinstance(table, dict):
        raise ValueError(f"{name!r} must be a table, such as {EXAMPLE}")
    listed = [key for key in LIST_KEYS if key in table]
    kind = KINDS.get(str(table.get("type", "choice" if listed else "float")).lower())
    if kind is None:
        raise ValueError(f"the type of {name!r} is {table['type']!r}, not one of {list(KINDS)}")
    keys = (listed[:1] or ["options"]) if issubclass(kind, Listed) else list(RANGE_KEYS)
    if unknown := [key for key in table if key not in (*keys, *COMMON_KEYS)]:
        nested = isinstance(table[unknown[0]], dict)
        hint = f'; quote a name with a dot, as in ["{name}.{unknown[0]}"]' if nested else ""
        raise ValueError(f"{name!r} has {unknown}, but takes {[*keys, *COMMON_KEYS]}{hint}")
    if missing := [key for key in keys[:2] if key not in table]:
        raise ValueError(f"{name!r} lacks {missing}")
    if issubclass(kind, Listed):
        if not isinstance(table[keys[0]], list):
            raise ValueError(f"the options of {name!r} must be a list in square brackets")
        return kind(table[keys[0]], when=table.get("when"))
    if not isinstance(table.get("log", False), bool):
        raise ValueError(f"log of {name!r} must be true or false, without quotes")
    whole = all(isinstance(table[end], int) for end in ("low", "high"))
    if explain and whole and kind is Float and "type" not in table:
        logger.warning('%r is a real number; for whole numbers, give it type = "int".', name)
    return kind(**{key: table[key] for key in (*keys, "when") if key in table})
