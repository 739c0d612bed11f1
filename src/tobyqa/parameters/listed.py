"""Parameters that are one of a list of options."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np

from tobyqa.arrays import Array
from tobyqa.options import label, nearest
from tobyqa.parameters.base import MOST_COORDINATES, Parameter

MOST_ORDERED = 10_000
SCALARS = (int, float, str)


@dataclass(frozen=True)
class Listed(Parameter):
    """One of a list of options."""

    options: Any  # a list, or a dict from names to options; a tuple once it is checked
    names: tuple[str, ...] | None = field(default=None, kw_only=True, repr=False)

    def _checked(self, name: str, most: int) -> Self:
        options, names = self.options, self.names
        if isinstance(options, Mapping):
            options, names = options.values(), tuple(options)
            if not all(isinstance(key, str) for key in names):
                raise TypeError(f"the names of the options of {name!r} must be strings")
        options = options.tolist() if isinstance(options, np.ndarray) else options
        unordered = isinstance(options, set | frozenset)  # which would differ from run to run
        if unordered or isinstance(options, str | bytes) or not isinstance(options, Iterable):
            raise TypeError(f"the options of {name!r} must be a list, not {options!r:.80}")
        options = tuple(islice(options, most + 1))
        if not 0 < len(options) <= most:
            raise ValueError(f"{name!r} must have from 1 to {most} options")
        return replace(self, options=options, names=names)

    @property
    def count(self) -> int:
        return len(self.options)

    @property
    def extent(self) -> str:
        return f"the options {list(self.names or self.options)!r:.400}"

    @cached_property
    def labels(self) -> list[str]:
        """What a journal knows the options by. Kept, since an objective may change an object."""
        return [label(option) for option in self.names or self.options]

    @property
    def titles(self) -> Sequence[str]:
        """What a person knows the options by."""
        return self.names or [str(getattr(option, "__name__", option)) for option in self.options]

    def accept(self, name: str, value: Any) -> Any:
        if (position := self._position(value)) is not None:
            return self.options[position]
        found = nearest(self.options, value) or nearest(self.names or (), value)
        if len(found) > 1:
            meant = [self.options[i] for i in found]
            raise ValueError(f"{name!r} = {value!r} is ambiguous: it may be any of {meant}")
        return self.options[found[0]] if found else value

    def holds(self, value: Any) -> bool:
        return self._position(value) is not None

    def lists(self, value: Any) -> bool:
        return self.holds(value) or bool(nearest(self.options, value))

    def index(self, value: Any) -> int:
        if (position := self._position(value)) is None:
            raise ValueError(f"{value!r} is outside {self.extent}")
        return position

    def _position(self, value: Any) -> int | None:
        """By identity, which tells 1 from True. Pickling keeps that, except for scalars."""
        if type(value) in SCALARS:
            return self._scalars.get(repr(value))
        return next((i for i, option in enumerate(self.options) if option is value), None)

    @cached_property
    def _scalars(self) -> dict[str, int]:
        last_first = reversed(list(enumerate(self.options)))
        return {repr(option): i for i, option in last_first if type(option) in SCALARS}

    def value(self, index: int) -> Any:
        return self.options[index]

    def spread(self, units: Array) -> Array:
        return self.at(np.minimum(np.floor(units * self.count), self.count - 1))[..., : self.width]

    def to_unit(self, value: Any) -> float:
        return (self.index(value) + 0.5) / self.count

    def encode(self, value: Any) -> list[float]:
        coordinates: list[float] = self.at(np.array(self.index(value))).tolist()
        return coordinates[: self.width]

    def decode(self, coordinates: Sequence[float]) -> Any:
        return self.options[int(self.indices(np.array(coordinates))) if coordinates else 0]

    def describe(self) -> dict[str, Any]:
        return {"type": type(self).__name__, "options": self.labels}

    def dump(self, value: Any) -> int | str:
        """An option's index, or the label of a value that is no option."""
        try:
            return self.index(value)
        except ValueError:
            return label(value)


@dataclass(frozen=True)
class Choice(Listed):
    """One of several unordered options, which may be any objects. A single option pins it.

    A dict gives the options names, by which a journal knows them.
    """

    def checked(self, name: str) -> Self:
        return self._checked(name, MOST_COORDINATES)

    @property
    def width(self) -> int:
        return self.count if self.count > 1 else 0

    def indices(self, coordinates: Array) -> Array:
        found: Array = coordinates.argmax(axis=-1)
        return found

    def at(self, indices: Array) -> Array:
        return (indices[..., None] == np.arange(self.count)).astype(float)


@dataclass(frozen=True)
class Ordered(Listed):
    """As `Choice`, but neighbours in the list are taken to give similar results."""

    def checked(self, name: str) -> Self:
        return self._checked(name, MOST_ORDERED)

    def indices(self, coordinates: Array) -> Array:
        cells: Array = np.floor(coordinates[..., 0] * self.count)
        return np.minimum(np.maximum(cells, 0), self.count - 1)

    def at(self, indices: Array) -> Array:
        return (indices[..., None] + 0.5) / self.count
