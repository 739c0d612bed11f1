"""The kinds of parameter, and how each maps to coordinates of the unit cube."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.checks import finite_number, whole_number

MOST_COORDINATES = 500  # in a whole space: every fit is dense, and cubic in this number
LARGEST_INT = 10**12  # every integer up to this survives the trip through a log scale


class Parameter(ABC):
    """One axis of a search space."""

    @abstractmethod
    def checked(self, name: str) -> "Parameter":
        """A copy made of native types. Done by the space, so that errors can name the parameter."""

    @property
    @abstractmethod
    def width(self) -> int:
        """How many coordinates it takes; none if it is pinned to one value."""

    @abstractmethod
    def admit(self, name: str, value: Any) -> Any:
        """A user's value as `decode` would give it. Refuses one that is out of range."""

    @abstractmethod
    def encode(self, value: Any) -> list[float]: ...

    @abstractmethod
    def decode(self, coordinates: Sequence[float]) -> Any: ...

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """As JSON, the same in every process."""

    def dump(self, value: Any) -> float:
        """A value as a JSON number."""
        number: float = value
        return number

    def load(self, stored: Any) -> Any:
        return stored

    def snap(self, coordinates: Array) -> Array:
        """Rows of coordinates, moved to the nearest values that exist."""
        return coordinates.clip(0.0, 1.0)


@dataclass(frozen=True)
class _Range(Parameter):
    low: float
    high: float
    log: bool = False

    @staticmethod
    @abstractmethod
    def _number(name: str, value: Any) -> float: ...

    def checked(self, name: str) -> Parameter:
        low = self._number(f"low of {name!r}", self.low)
        high = self._number(f"high of {name!r}", self.high)
        if low > high:
            raise ValueError(f"{name!r} has low = {low} above high = {high}")
        if not math.isfinite(high - low):
            raise ValueError(f"the range of {name!r} is too wide for a float")
        if self.log and low <= 0:
            raise ValueError(f"{name!r} has log=True, so low must be positive, not {low}")
        return type(self)(low, high, bool(self.log))

    @property
    def width(self) -> int:
        return int(self.low < self.high)

    def admit(self, name: str, value: Any) -> float:
        number = self._number(repr(name), value)
        if not self.low <= number <= self.high:
            raise ValueError(f"{name!r} = {number} is outside [{self.low}, {self.high}]")
        return number

    def encode(self, value: float) -> list[float]:
        return [float(self._to_unit(value))] if self.width else []

    def describe(self) -> dict[str, Any]:
        return {"type": type(self).__name__, "low": self.low, "high": self.high, "log": self.log}

    def _ends(self) -> tuple[float, float]:
        return self.low, self.high

    def _to_unit(self, value: Any) -> Any:
        low, high = self._ends()
        if self.log:
            low, high, value = np.log(low), np.log(high), np.log(value)
        return (value - low) / ((high - low) or 1.0)  # close ends can have the same logarithm

    def _from_unit(self, unit: Any) -> Any:
        low, high = self._ends()
        if self.log:
            return np.exp(math.log(low) + unit * (math.log(high) - math.log(low)))
        return low + unit * (high - low)


@dataclass(frozen=True)
class Float(_Range):
    """A real number from `low` to `high`, on a log scale if `log`. Equal ends pin it."""

    _number = staticmethod(finite_number)

    def decode(self, coordinates: Sequence[float]) -> float:
        if not coordinates or coordinates[0] <= 0:
            return self.low
        if coordinates[0] >= 1:
            return self.high
        return min(max(float(self._from_unit(coordinates[0])), self.low), self.high)


@dataclass(frozen=True)
class Int(_Range):
    """A whole number from `low` to `high`, both included. Equal ends pin it."""

    @staticmethod
    def _number(name: str, value: Any) -> int:
        number = whole_number(name, value)
        if abs(number) > LARGEST_INT:
            raise ValueError(f"{name} is beyond ±1e12, the limit for an Int; use a Float")
        return number

    def decode(self, coordinates: Sequence[float]) -> int:
        return int(self._nearest(coordinates[0]) if coordinates else self.low)

    def snap(self, coordinates: Array) -> Array:
        snapped: Array = self._to_unit(self._nearest(super().snap(coordinates)))
        return snapped

    def _ends(self) -> tuple[float, float]:
        return self.low - 0.5, self.high + 0.5  # so that the two ends get whole cells too

    def _nearest(self, unit: Any) -> Any:
        return np.rint(self._from_unit(unit)).clip(self.low, self.high)


@dataclass(frozen=True)
class Choice(Parameter):
    """One of several unordered options, which may be any objects. A single option pins it."""

    options: Sequence[Any]

    def checked(self, name: str) -> Parameter:
        options = self.options.tolist() if isinstance(self.options, np.ndarray) else self.options
        unordered = isinstance(options, set | frozenset)  # which would differ from run to run
        if unordered or isinstance(options, str | bytes) or not isinstance(options, Iterable):
            raise TypeError(f"the options of {name!r} must be a list, not {options!r:.80}")
        choice = Choice(tuple(islice(options, MOST_COORDINATES + 1)))
        if not 0 < len(choice.options) <= MOST_COORDINATES:
            raise ValueError(f"{name!r} must have from 1 to {MOST_COORDINATES} options")
        return choice

    @property
    def width(self) -> int:
        return len(self.options) if len(self.options) > 1 else 0

    def admit(self, name: str, value: Any) -> Any:
        try:
            return self.options[self.index(value)]
        except ValueError:
            raise ValueError(f"{name!r} = {value!r} is not one of {list(self.options)}") from None

    def index(self, value: Any) -> int:
        """By identity first, which tells 1 from True."""
        same = [i for i, option in enumerate(self.options) if option is value]
        return same[0] if same else [bool(np.all(o == value)) for o in self.options].index(True)

    def encode(self, value: Any) -> list[float]:
        index = self.index(value)
        return [float(i == index) for i in range(self.width)]

    def decode(self, coordinates: Sequence[float]) -> Any:
        return self.options[coordinates.index(max(coordinates)) if coordinates else 0]

    def describe(self) -> dict[str, Any]:
        # The default repr of a function or an object holds an address, new in each process.
        labels = [re.sub(r" at 0x[0-9a-fA-F]+", "", repr(option)) for option in self.options]
        return {"type": "Choice", "options": labels}

    def dump(self, value: Any) -> int:
        return self.index(value)

    def load(self, stored: Any) -> Any:
        return self.options[stored]

    def snap(self, coordinates: Array) -> Array:
        return (coordinates.argmax(axis=-1)[..., None] == np.arange(self.width)).astype(float)
