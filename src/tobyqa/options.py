"""Recognising an option: in a value that has travelled, and by a label in another process."""

import ast
import functools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from types import FunctionType, MethodType
from typing import Any

import numpy as np

# How far a value is from an option. The nearest option is the one that a person would mean.
SAME, RETYPED, RECODED, ROUNDED, AS_TEXT, DIFFERENT = range(6)
SINGLE_PRECISION = 2e-7
DEEPEST = 8  # levels of containers and attributes in a label, which also ends a cycle
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


@dataclass(frozen=True, repr=False)
class Labelled:
    """Stands for an option of which a journal has only the label."""

    text: str

    def __repr__(self) -> str:
        return self.text


def nearest(options: Sequence[Any], value: Any) -> list[int]:
    """The indices of the options that `value` may stand for; several if it is ambiguous."""
    distances = [distance(option, value) for option in options]
    least = min(distances, default=DIFFERENT)
    found = [i for i, each in enumerate(distances) if each == least < DIFFERENT]
    return found[:1] if least == SAME else found


def label(value: Any, depth: int = 0) -> str:
    """Like `repr`, but the same in every process and never abridged."""
    if depth > DEEPEST:
        return "…"
    inner = functools.partial(label, depth=depth + 1)
    value = _native(value)
    if isinstance(value, str | bytes | Enum | Labelled):
        return repr(value)
    if type(value) in (list, tuple):
        items = ", ".join(map(inner, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(inner, value))) + "}" if value else "set()"
    if isinstance(value, Mapping):
        return "{" + ", ".join(sorted(f"{inner(k)}: {inner(v)}" for k, v in value.items())) + "}"
    if isinstance(value, functools.partial):
        return f"partial{inner((value.func, value.args, value.keywords))}"
    if isinstance(value, MethodType):
        return f"{inner(value.__self__)}.{value.__name__}"
    if callable(value) and hasattr(value, "__qualname__"):
        module = getattr(value, "__module__", None)
        home = "" if module in (None, "__main__", "__mp_main__", "builtins") else f"{module}."
        held = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
        settings = [item for item in held if isinstance(item, int | float | str | tuple)]
        kind = "class" if isinstance(value, type) else "function"
        return f"<{kind} {home}{value.__qualname__}{inner(settings) if settings else ''}>"
    text = repr(value)
    state = value.__getstate__() if ADDRESS.search(text) or re.search(r"\.\.\.|\{'", text) else None
    if state is not None:  # its `repr` says too little, or holds a set in this process's order
        return f"<{type(value).__qualname__} {inner(state)}>"
    return ADDRESS.sub("", text)


def from_label(text: str) -> Any:
    """Plain data come back as they were. No code is run."""
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return Labelled(text)
    return value if label(value) == text else Labelled(text)


def is_missing(value: Any) -> bool:
    """Whether it is what a table holds in an empty cell."""
    if isinstance(value, float | int | str):
        return value != value
    value = _native(value)
    nan = isinstance(value, float) and math.isnan(value)
    return value is None or nan or type(value).__name__ in ("NAType", "NaTType")


def _native(value: Any) -> Any:
    """Python's own numbers and lists for those of NumPy, pandas and torch."""
    if isinstance(value, np.datetime64):
        return value.astype("M8[us]").item()
    if hasattr(value, "columns") and hasattr(value, "to_dict") and not isinstance(value, type):
        return value.to_dict("list")
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def distance(option: Any, value: Any) -> int:
    if option is value:
        return SAME
    if isinstance(value, Labelled):
        return DIFFERENT  # it was made because no option has this label
    option, value = _native(option), _native(value)
    retyped = SAME if type(option) is type(value) else RETYPED
    if is_missing(option) and is_missing(value):
        return SAME if type(option) is type(value) else RECODED
    if isinstance(option, Enum) and not isinstance(value, Enum):
        return max(RECODED, min(distance(option.value, value), _text_distance(option, value)))
    if isinstance(option, int | float) and isinstance(value, int | float):
        if option == value:
            return retyped if isinstance(option, bool) == isinstance(value, bool) else RECODED
        close = isinstance(option, float) and math.isclose(option, value, rel_tol=SINGLE_PRECISION)
        return ROUNDED if close else DIFFERENT
    if isinstance(option, list | tuple | range) and isinstance(value, list | tuple | range):
        if len(option) != len(value):
            return DIFFERENT
        return max([retyped, *map(distance, option, value)])
    if isinstance(option, set | frozenset) and isinstance(value, set | frozenset | list | tuple):
        if len(option) != len(value):
            return DIFFERENT
        members = [min(distance(item, other) for other in value) for item in option]
        return max([retyped if isinstance(value, set | frozenset) else RECODED, *members])
    if isinstance(option, Mapping) and isinstance(value, Mapping):
        ours, theirs = ({str(k): v for k, v in each.items()} for each in (option, value))
        if ours.keys() != theirs.keys():
            return DIFFERENT
        keys = retyped if option.keys() == value.keys() else RECODED  # JSON's keys are text
        return max([keys, *(distance(ours[key], theirs[key]) for key in ours)])
    if isinstance(option, str) != isinstance(value, str):
        return _text_distance(option, value)
    if _equal(option, value):
        return retyped
    # A copy of an object that defines no equality. Functions are pickled by name, not copied.
    copied = not retyped and not isinstance(option, FunctionType | type | str)
    return RECODED if copied and label(option) == label(value) else DIFFERENT


def _text_distance(option: Any, value: Any) -> int:
    """A CSV file or an array of mixed types makes text of values, and values of text."""
    text, other = (option, value) if isinstance(option, str) else (value, option)
    if not isinstance(text, str):
        return DIFFERENT
    if is_missing(other):
        return AS_TEXT if text in ("", "None", "nan", "NA", "null") else DIFFERENT
    parsed = from_label(text)
    if not isinstance(parsed, Labelled | str) and distance(other, parsed) < DIFFERENT:
        return AS_TEXT
    return AS_TEXT if text in (str(other), label(other)) else DIFFERENT


def _equal(one: Any, other: Any) -> bool:
    try:
        return _native(one == other) is True
    except (TypeError, ValueError):  # as when dataclasses hold arrays
        return False
