"""What every kind of parameter does: map its values to coordinates of the unit cube."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from tobyqa.arrays import Array

MOST_COORDINATES = 500  # in a whole space: every fit is dense, and cubic in this number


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
