"""Parameters that are numbers in a range."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np

from tobyqa.arrays import Array
from tobyqa.checks import finite_number, positive_number, rounding_slack, whole_number
from tobyqa.options import SINGLE_PRECISION
from tobyqa.parameters.base import Parameter

LARGEST_INT = 10**12  # every integer up to this survives the trip through a log scale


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
        # A tie goes to the even number, not the even index, so the middle of Int(1, 6) is 4.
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
        if self.step is None:
            return replace(self, step=1).checked(name)
        return super().checked(name)

    @staticmethod
    def _number(name: str, value: Any) -> int:
        number = finite_number(name, value)
        if abs(number) > LARGEST_INT:
            raise ValueError(f"{name} is beyond ±1e12, the limit for an Int; use a Float")
        rounded = abs(number - round(number)) <= min(SINGLE_PRECISION * max(abs(number), 1), 1e-3)
        return round(number) if rounded else whole_number(name, value)

    def _is_on_grid(self, value: float) -> bool:
        return not (value - self.low) % (self.step or 1)
