"""Turns what pydantic finds into lines that name the key, the fault and the likely fix."""

import difflib
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

LIST = "write a list in brackets, such as [0, 1, 2] or [3]; seeds may be a range, 0..11"
TABLE = "write a table such as {key: value}, with a space after the colon"
ADVICE = {
    "list_type": LIST,
    "tuple_type": LIST,
    "dict_type": TABLE,
    "model_type": TABLE,
    "string_type": "should be text; write a path that looks like a number with ./ before it",
}


def explained(error: ValidationError, model: type[BaseModel], *prefix: str) -> Iterator[str]:
    for problem in error.errors():
        place = ".".join(str(part) for part in (*prefix, *problem["loc"]) if part != "[key]")
        yield f"{place}: {_message(problem, model)}" if place else _message(problem, model)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Empty if no choice is close."""
    close = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f"; did you mean {close[0]}?" if close else ""


def _message(problem: ErrorDetails, model: type[BaseModel]) -> str:
    if problem["type"] == "extra_forbidden":
        return "unknown key" + _key_advice(problem["loc"], model)
    if problem["input"] is None:
        return "has no value; give one, or leave the key out"
    message = ADVICE.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    if isinstance(problem["input"], dict):
        return message
    return f"{message} (got {problem['input']!r:.80})"


def _key_advice(place: tuple[int | str, ...], model: type[BaseModel]) -> str:
    *table, key = (part for part in place if isinstance(part, str))
    paths = list(_paths(model))
    if ":" in key:
        return "; put a space after the colon"
    if tuple(key.split(".")) in paths and "." in key:
        return "; write " + key.replace(".", ": {") + ": …" + "}" * key.count(".")
    elsewhere = [".".join(path) for path in paths if path[-1] == key]
    if elsewhere:
        return f"; did you mean {' or '.join(elsewhere[:3])}?"
    return did_you_mean(key, (path[-1] for path in paths if list(path[:-1]) == table))


def _paths(kind: Any) -> Iterator[tuple[str, ...]]:
    """Every key below a type, with the tables that lead to it."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield (name,)
            yield from ((name, *path) for path in _paths(field.annotation))
    for inner in get_args(kind):
        yield from _paths(inner)
