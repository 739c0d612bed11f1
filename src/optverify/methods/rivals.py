"""Users' own methods, named in the config as `module:Class`. Nothing they do is trusted."""

import inspect
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from optverify.errors import InputError
from optverify.methods.base import Method
from tobyqa.arrays import Array


class Rival(Method):
    """Stands between a search and a user's class, so that a fault there is one clear error."""

    def __init__(self, reference: str, start: Array, budget: int, seed: int, /, **settings: Any):
        super().__init__(start, budget, seed)
        self.reference = reference
        kind = rival_class(reference)
        with _blamed(reference, "creating it"):
            self.theirs = kind(start.copy(), budget, seed, **settings)

    def ask(self, time: float) -> Array:
        return self._point("ask", time)

    def tell(self, point: Array, time: float, loss: float) -> None:
        super().tell(point, time, loss)
        with _blamed(self.reference, "tell"):
            self.theirs.tell(point, time, loss)

    def recommend(self) -> Array:
        return self._point("recommend")

    def _point(self, function: str, *arguments: float) -> Array:
        with _blamed(self.reference, function):
            given = getattr(self.theirs, function)(*arguments)
        try:
            point = np.array(given, dtype=float)
        except (TypeError, ValueError, RuntimeError):
            point = np.empty(0)
        if point.shape != self.start.shape or not ((point >= 0) & (point <= 1)).all():
            shown = " ".join(repr(given).split())
            raise InputError(
                f"{self.reference}: {function} must return {len(self.start)} numbers from 0 to 1, "
                f"but after {len(self.points)} trials it returned {shown:.200}"
            )
        return point


def rival_class(reference: str) -> type[Method]:
    # Last on the path, so that a user's random.py cannot stand in for a library's module.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    local = Path(f"{reference.partition(':')[0]}.py")
    spec = find_spec(local.stem) if local.is_file() and "." not in local.stem else None
    if spec and Path(spec.origin or "").resolve() != local.resolve():
        raise InputError(f"{local} has the name of an installed module; rename the file")
    with _blamed(reference, "importing it"):
        found = resolve_name(reference)
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"{reference} is not a subclass of optverify.methods.base.Method")
    return found


def rival_keywords(reference: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The config gives every value as text. It stays text only where the class expects that."""
    parameters = inspect.signature(rival_class(reference)).parameters
    textual = {
        name
        for name, parameter in parameters.items()
        if isinstance(parameter.default, str)
        or parameter.annotation in (str, str | None, "str", "str | None")
    }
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
def _blamed(reference: str, doing: str) -> Iterator[None]:
    """Names the last line of the user's package that ran."""
    try:
        yield
    except (Exception, SystemExit) as error:
        package, place = reference.partition(":")[0].partition(".")[0], ""
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_globals.get("__name__", "").partition(".")[0] == package:
                place = f" ({frame.f_code.co_filename}, line {line})"
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{reference}: {doing} raised {cause}{place}") from error
