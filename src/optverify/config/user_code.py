"""Classes that the config names as `module:Class`, and errors that point into their code."""

import inspect
import re
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from optverify.errors import InputError


def class_reference(text: str) -> str:
    found = re.fullmatch(r"(\w+(?:\.\w+)*)[:.](\w+)", text)
    if not found or found[1].endswith(".py"):
        raise ValueError("write module:Class, such as my_code:Mine for a class in my_code.py")
    return ":".join(found.groups())


def module_of(reference: str) -> str:
    return reference.partition(":")[0]


def load_class(reference: str, base: type) -> Any:
    # Last on the path, so that a user's random.py cannot stand in for a library's module.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    local = Path(f"{module_of(reference)}.py")
    spec = find_spec(local.stem) if local.is_file() and "." not in local.stem else None
    if spec and Path(spec.origin or "").resolve() != local.resolve():
        raise InputError(f"{local} has the name of an installed module; rename the file")
    with blamed(reference, "importing it"):
        found = resolve_name(reference)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{reference} is not a subclass of {base.__module__}.{base.__name__}")
    return found


def typed_keywords(kind: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """The config gives every value as text. It stays text only where the class expects that."""
    parameters = inspect.signature(kind).parameters
    textual = {
        name
        for name, parameter in parameters.items()
        if isinstance(parameter.default, str)
        or parameter.annotation in (str, str | None, "str", "str | None")
    }
    if any(parameters[name].kind is inspect.Parameter.VAR_KEYWORD for name in textual):
        textual |= given.keys() - parameters.keys()
    return {name: value if name in textual else _typed(value) for name, value in given.items()}


def _typed(value: Any) -> Any:
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _typed(item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    for number in (int, float):
        with suppress(ValueError):
            return number(value)
    words = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
    return (words | {"null": None}).get(value.lower(), value)


@contextmanager
def blamed(reference: str, doing: str) -> Iterator[None]:
    """Names the last line of the user's package that ran."""
    try:
        yield
    except (Exception, SystemExit) as error:
        package, place = module_of(reference).partition(".")[0], ""
        if package == "optverify" and isinstance(error, InputError):  # it says all there is to say
            raise
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_globals.get("__name__", "").partition(".")[0] == package:
                place = f" ({frame.f_code.co_filename}, line {line})"
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{reference}: {doing} raised {cause}{place}") from error
