"""Search spaces: a user's parameters ⇄ the working coordinates that rules see."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.parameters import MOST_COORDINATES, Float, Parameter
from tobyqa.rules.base import Domain

Params = dict[str, Any]


class Space(ABC):
    """Subclasses set the working bounds, and the start both as parameters and as a point."""

    lower: Array
    upper: Array
    parameter: tuple[int, ...]
    start: Params
    start_point: Array
    start_was_given = True

    @abstractmethod
    def admit(self, params: Mapping[str, Any]) -> Params:
        """A checked copy of a user's parameters."""

    @abstractmethod
    def encode(self, params: Params) -> Array: ...

    @abstractmethod
    def decode(self, point: Array) -> Params: ...

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """As JSON, what must stay the same from one session of a journal to the next."""

    @abstractmethod
    def dump(self, params: Params) -> dict[str, Any]:
        """Parameters as JSON."""

    def load(self, stored: dict[str, Any]) -> Params:
        return self.admit(stored)

    def same(self, theirs: Params, ours: Params) -> bool:
        """Whether a trial's dict, to or from which its user may have moved keys, still agrees."""
        kept = {name: value for name, value in theirs.items() if name in ours}
        return all(
            value is ours[name] or not isinstance(value, int | float | str) or value == ours[name]
            for name, value in kept.items()
        )

    def snap(self, points: Array) -> Array:
        return np.minimum(np.maximum(points, self.lower), self.upper)

    def domain(self, budget: int) -> Domain:
        start = self.start_point.copy()
        return Domain(start, self.lower, self.upper, self.snap, self.parameter, budget)


def check_size(coordinates: int) -> None:
    if coordinates > MOST_COORDINATES:
        raise ValueError(
            f"the search space has {coordinates} coordinates (one per number, one per option "
            f"of a Choice); the limit is {MOST_COORDINATES}"
        )


class NamedSpace(Space):
    """Float, Int and Choice parameters by name. What `start` leaves out starts at its middle."""

    def __init__(
        self, parameters: Mapping[str, Parameter], start: Mapping[str, Any] | None = None
    ) -> None:
        self.parameters = _checked(parameters)
        widths = [parameter.width for parameter in self.parameters.values()]
        check_size(sum(widths))
        ends = np.cumsum(widths).tolist()
        self._columns = [slice(end - width, end) for end, width in zip(ends, widths, strict=True)]
        self._discrete = [
            (parameter, columns)
            for parameter, columns in zip(self.parameters.values(), self._columns, strict=True)
            if parameter.width and not isinstance(parameter, Float)
        ]
        self.lower, self.upper = np.zeros(sum(widths)), np.ones(sum(widths))
        free = [width for width in widths if width]
        self.parameter = tuple(np.repeat(np.arange(len(free)), free).tolist())
        if start is not None and not isinstance(start, Mapping):
            raise TypeError(f"start must be a dict of parameter values, not {start!r:.80}")
        self.start = self.admit({**self.decode(self.upper / 2), **(start or {})})
        self.start_point = self.snap(self.encode(self.start))
        self.start_was_given = bool(start)

    def admit(self, params: Mapping[str, Any]) -> Params:
        if not hasattr(params, "keys"):
            raise TypeError(f"parameters must be given as a dict, not {params!r:.80}")
        params = dict(params)
        if unknown := [name for name in params if name not in self.parameters]:
            raise ValueError(f"{unknown} is not in the search space {list(self.parameters)}")
        if missing := [name for name in self.parameters if name not in params]:
            raise ValueError(f"no value is given for {missing}")
        return {name: kind.admit(name, params[name]) for name, kind in self.parameters.items()}

    def encode(self, params: Params) -> Array:
        kinds = self.parameters.items()
        return np.array([unit for name, kind in kinds for unit in kind.encode(params[name])])

    def decode(self, point: Array) -> Params:
        units = point.tolist()
        placed = zip(self.parameters.items(), self._columns, strict=True)
        return {name: kind.decode(units[columns]) for (name, kind), columns in placed}

    def describe(self) -> dict[str, Any]:
        return {name: kind.describe() for name, kind in self.parameters.items()}

    def dump(self, params: Params) -> dict[str, Any]:
        return {name: kind.dump(params[name]) for name, kind in self.parameters.items()}

    def load(self, stored: dict[str, Any]) -> Params:
        return self.admit({name: kind.load(stored[name]) for name, kind in self.parameters.items()})

    def snap(self, points: Array) -> Array:
        snapped = super().snap(points)
        for parameter, columns in self._discrete:
            snapped[..., columns] = parameter.snap(points[..., columns])
        return snapped


def _checked(parameters: Mapping[str, Parameter]) -> dict[str, Parameter]:
    if not isinstance(parameters, Mapping) or not parameters:
        raise ValueError("the search space must be a dict of names to Float, Int or Choice")
    for name, parameter in parameters.items():
        if not isinstance(name, str):
            raise TypeError(f"parameter names must be strings, not {name!r}")
        if not isinstance(parameter, Parameter):
            raise TypeError(
                f"{name!r} is {parameter!r:.80}; declare it as tobyqa.Float(low, high), "
                "tobyqa.Int(low, high) or tobyqa.Choice(options)"
            )
    return {name: parameter.checked(name) for name, parameter in parameters.items()}
