"""The kinds of parameter, and how each maps to coordinates of the unit cube."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np

from tobyqa.arrays import Array
from tobyqa.checks import finite_number, positive_number, rounding_slack, whole_number
from tobyqa.options import SINGLE_PRECISION, label, nearest

MOST_COORDINATES = 500  # in a whole space: every fit is dense, and cubic in this number
MOST_ORDERED = 10_000
SCALARS = (int, float, str)
LARGEST_INT = 10**12  # every integer up to this survives the trip through a log scale


@dataclass(frozen=True)
class Parameter(ABC):
    """One axis of a search space. With `when`, it exists only for those values of others."""

    when: Mapping[str, Any] | None = field(default=None, kw_only=True)

    @abstractmethod
    def checked(self, name: str) -> Self:
        """A copy made of native types. Done by the space, so that errors can name the parameter."""

    @property
    @abstractmethod
    def count(self) -> int | None:
        """How many values it has; None for a continuous range."""

    @property
    def width(self) -> int:
        """How many coordinates it takes; none if it is pinned to one value."""
        return int(self.count != 1)

    @abstractmethod
    def accept(self, name: str, value: Any) -> Any:
        """A user's value as `decode` would give it. One that is out of range stays as it is."""

    @abstractmethod
    def holds(self, value: Any) -> bool:
        """Whether an accepted value is one of its own."""

    def lists(self, value: Any) -> bool:
        """Whether it has an option for which the value stands."""
        return False

    @property
    @abstractmethod
    def extent(self) -> str:
        """Its values, for a message."""

    def admit(self, name: str, value: Any) -> Any:
        """As `accept`, but it refuses a value that is out of range."""
        accepted = self.accept(name, value)
        if not self.holds(accepted):
            raise ValueError(f"{name!r} = {accepted!r} is outside {self.extent}")
        return accepted

    @abstractmethod
    def encode(self, value: Any) -> list[float]:
        """Beyond 0 to 1 for a value out of range. Raises ValueError if it has no place at all."""

    @abstractmethod
    def decode(self, coordinates: Sequence[float]) -> Any: ...

    @abstractmethod
    def index(self, value: Any) -> int:
        """Which of its `count` values this is."""

    @abstractmethod
    def value(self, index: int) -> Any: ...

    @abstractmethod
    def indices(self, coordinates: Array) -> Array:
        """The index of the nearest value, for rows of coordinates."""

    @abstractmethod
    def at(self, indices: Array) -> Array:
        """The rows of coordinates of those values."""

    def spread(self, units: Array) -> Array:
        """Rows of coordinates for numbers from 0 to 1, each value having its fair share."""
        return units[..., None][..., : self.width]

    def to_unit(self, value: Any) -> float:
        return self.encode(value)[0] if self.width else 0.5

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """As JSON, the same in every process."""

    def dump(self, value: Any) -> Any:
        """A value as JSON."""
        return value


@dataclass(frozen=True)
class _Range(Parameter):
    low: float
    high: float
    log: bool = False
    step: float | None = field(default=None, kw_only=True)

    @staticmethod
    @abstractmethod
    def _number(name: str, value: Any) -> float: ...

    def checked(self, name: str) -> Self:
        low = self._number(f"low of {name!r}", self.low)
        high = self._number(f"high of {name!r}", self.high)
        if low > high:
            raise ValueError(f"{name!r} has low = {low} above high = {high}")
        if not math.isfinite(high - low):
            raise ValueError(f"the range of {name!r} is too wide for a float")
        if self.log and low <= 0:
            raise ValueError(f"{name!r} has log=True, so low must be positive, not {low}")
        step = self.step
        if step is not None:
            step = self._number(f"step of {name!r}", positive_number(f"step of {name!r}", step))
            if max(abs(low), abs(high)) > LARGEST_INT * step:
                raise ValueError(f"the step of {name!r} is too fine for its range; leave it out")
        return replace(self, low=low, high=high, log=bool(self.log), step=step)

    @cached_property
    def count(self) -> int | None:
        if self.step is None:
            return None if self.low < self.high else 1
        steps = (self.high - self.low) / self.step
        return (round(steps) if self._is_on_grid(self.high) else math.floor(steps)) + 1

    @property
    def extent(self) -> str:
        steps = "" if self.step == type(self).step else f" in steps of {self.step}"
        return f"[{self.low}, {self.high}]{steps}"

    def accept(self, name: str, value: Any) -> float:
        number = self._number(repr(name), value)
        if not self.low <= number <= self.high and isinstance(number, float):
            end = self.low if number < self.low else self.high
            span = min(self.high - self.low, end) if self.log else self.high - self.low
            number = end if abs(number - end) <= rounding_slack(end, span) else number
        if self.step and self.low <= number <= self.high and self._is_on_grid(number):
            return self.value(self.index(number))
        return number

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high and (not self.step or self._is_on_grid(value))

    def encode(self, value: float) -> list[float]:
        if (self.log and value <= 0) or not (self.width or self.holds(value)):
            raise ValueError(f"{value} has no place on this scale")
        return [float(self._to_unit(value))] if self.width else []

    def decode(self, coordinates: Sequence[float]) -> float:
        if not coordinates or coordinates[0] <= 0:
            return self.low
        if self.step:
            return self.value(int(self.indices(np.array(coordinates))))
        if coordinates[0] >= 1:
            return self.high
        return min(max(float(self._from_unit(coordinates[0])), self.low), self.high)

    def index(self, value: float) -> int:
        return round((value - self.low) / (self.step or 1))

    def indices(self, coordinates: Array) -> Array:
        assert self.step and self.count
        # Rounding about zero keeps the halves of an Int where NumPy's rule for ties puts them.
        shift = self.low if self.step == 1 and isinstance(self.low, int) else 0
        steps = (self._from_unit(coordinates[..., 0]) - (self.low - shift)) / self.step
        found: Array = np.minimum(np.maximum(np.rint(steps) - shift, 0), self.count - 1)
        return found

    def at(self, indices: Array) -> Array:
        units: Array = self._to_unit(self.low + indices * (self.step or 0))[..., None]
        return units

    def describe(self) -> dict[str, Any]:
        ends = {"type": type(self).__name__, "low": self.low, "high": self.high, "log": self.log}
        return ends if self.step == type(self).step else ends | {"step": self.step}

    def _is_on_grid(self, value: float) -> bool:
        assert self.step
        miss = abs(self.low + self.index(value) * self.step - value)
        return bool(miss <= rounding_slack(value, self.step))

    def value(self, index: int) -> float:
        if not self.step:
            return self.low
        if index == (self.count or 0) - 1 and self._is_on_grid(self.high):
            return self.high
        # In decimals, so that three steps of 0.1 give 0.3.
        return type(self.low)(Decimal(repr(self.low)) + index * Decimal(repr(self.step)))

    @cached_property
    def _ends(self) -> tuple[float, float]:
        if not self.step:
            return self.low, self.high
        # Half a step beyond each end, so that the two ends get whole cells too.
        below = min(self.step, self.low) / 2 if self.log else self.step / 2
        return self.low - below, self.value((self.count or 1) - 1) + self.step / 2

    def _to_unit(self, value: Any) -> Any:
        low, high = self._ends
        if self.log:
            low, high, value = np.log(low), np.log(high), np.log(value)
        return (value - low) / ((high - low) or 1.0)  # close ends can have the same logarithm

    def _from_unit(self, unit: Any) -> Any:
        low, high = self._ends
        if self.log:
            return np.exp(math.log(low) + unit * (math.log(high) - math.log(low)))
        return low + unit * (high - low)


@dataclass(frozen=True)
class Float(_Range):
    """A real number from `low` to `high`, on a log scale if `log`. Equal ends pin it.

    With `step`, it is one of low, low + step, … up to `high`.
    """

    _number = staticmethod(finite_number)


@dataclass(frozen=True)
class Int(_Range):
    """One of the whole numbers low, low + step, … up to `high`, included. Equal ends pin it."""

    step: int | None = field(default=1, kw_only=True)

    def checked(self, name: str) -> Self:
        return (
            super().checked(name) if self.step is not None else replace(self, step=1).checked(name)
        )

    @staticmethod
    def _number(name: str, value: Any) -> int:
        number = finite_number(name, value)
        if abs(number) > LARGEST_INT:
            raise ValueError(f"{name} is beyond ±1e12, the limit for an Int; use a Float")
        rounded = abs(number - round(number)) <= min(SINGLE_PRECISION * max(abs(number), 1), 1e-3)
        return round(number) if rounded else whole_number(name, value)

    def _is_on_grid(self, value: float) -> bool:
        return not (value - self.low) % (self.step or 1)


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


KINDS: dict[str, type[Parameter]] = {k.__name__.lower(): k for k in (Float, Int, Choice, Ordered)}
