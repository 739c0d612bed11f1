"""Search spaces: a user's parameters ⇄ the working coordinates that rules see."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.conditions import read_conditions
from tobyqa.options import DIFFERENT, distance, is_missing
from tobyqa.parameters import MOST_COORDINATES, Parameter
from tobyqa.rules.base import INACTIVE, Domain

Params = dict[str, Any]

FARTHEST = 1.0  # in ranges; a result from farther outside would bend the model of the inside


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
        """A checked copy of a user's parameters, which must lie in the space."""

    @abstractmethod
    def accept(self, params: Mapping[str, Any], assume: Mapping[str, Any] | None = None) -> Params:
        """As `admit`, but values may lie outside. `assume` fills in those that are not given."""

    @abstractmethod
    def holds(self, params: Params) -> bool:
        """Whether accepted parameters lie in the space."""

    def locate(self, params: Params) -> Array | None:
        """The point of accepted parameters, which may be outside the bounds; None if far off."""
        if self.holds(params):
            return self.snap(self.encode(params))
        try:
            point = self.encode(params)
        except ValueError:
            return None
        near = (self.lower - FARTHEST <= point) & (point <= self.upper + FARTHEST)
        return point if near.all() else None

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

    @abstractmethod
    def box(self, tried: Iterable[Params]) -> tuple["NamedSpace", Array]:
        """A space with a name for each axis, and the two corners of its cube in our coordinates.

        Where we have no bound, it ends at what was `tried`.
        """

    def by_axis(self, params: Params) -> Params:
        """Parameters by the names of `box`."""
        return params

    def same(self, theirs: Params, ours: Params) -> bool:
        """Whether a trial's dict, to or from which its user may have moved keys, still agrees."""
        kept = {name: value for name, value in theirs.items() if name in ours}
        return all(
            not isinstance(value, int | float | str) or distance(ours[name], value) < DIFFERENT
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
    """Parameters by name. What `start` leaves out starts at its middle.

    A parameter whose condition does not hold is absent from `params`, and at INACTIVE in a point.
    """

    def __init__(
        self, parameters: Mapping[str, Parameter], start: Mapping[str, Any] | None = None
    ) -> None:
        self.parameters = _checked(parameters)
        self.conditions = read_conditions(self.parameters)
        widths = [parameter.width for parameter in self.parameters.values()]
        check_size(sum(widths))
        ends = zip(self.parameters, np.cumsum(widths).tolist(), widths, strict=True)
        self.columns = {name: slice(end - width, end) for name, end, width in ends}
        self._discrete = [
            (name, kind, self.columns[name])
            for name, kind in self.parameters.items()
            if kind.width and kind.count
        ]
        self._conditional = {
            name: [(parent, np.array(sorted(allowed))) for parent, allowed in condition.items()]
            for name, condition in self.conditions.items()
            if condition
        }
        self._parents = set().union(*self.conditions.values())
        self.lower, self.upper = np.zeros(sum(widths)), np.ones(sum(widths))
        free = [width for width in widths if width]
        self.parameter = tuple(np.repeat(np.arange(len(free)), free).tolist())
        self.start = self._whole_start({} if start is None else start)
        self.start_point = self.snap(self.encode(self.start))
        self.start_was_given = bool(start)

    def admit(self, params: Mapping[str, Any]) -> Params:
        accepted = self.accept(params)
        return {name: self.parameters[name].admit(name, value) for name, value in accepted.items()}

    def accept(self, params: Mapping[str, Any], assume: Mapping[str, Any] | None = None) -> Params:
        """An inactive parameter is dropped, whatever a table's cell holds for it."""
        if not hasattr(params, "keys"):
            raise TypeError(f"parameters must be given as a dict, not {params!r:.80}")
        given = dict(params)
        if unknown := [name for name in given if name not in self.parameters]:
            raise ValueError(f"{unknown} is not in the search space {list(self.parameters)}")
        accepted: Params = {}
        missing = []
        for name, condition in self.conditions.items():
            kind = self.parameters[name]
            if condition and not self.is_active(name, accepted):
                continue
            if name in given and (not is_missing(given[name]) or kind.lists(given[name])):
                accepted[name] = kind.accept(name, given[name])
            elif assume and name in assume:
                accepted[name] = kind.accept(name, assume[name])
            else:
                missing.append(name)
        if missing:
            raise ValueError(f"no value is given for {missing}")
        return {name: accepted[name] for name in self.parameters if name in accepted}

    def is_active(self, name: str, params: Params) -> bool:
        """Whether its condition holds, given the accepted values of the active parameters."""
        for parent, allowed in self.conditions[name].items():
            kind = self.parameters[parent]
            if parent not in params or not kind.holds(params[parent]):
                return False
            if kind.index(params[parent]) not in allowed:
                return False
        return True

    def holds(self, params: Params) -> bool:
        return all(self.parameters[name].holds(value) for name, value in params.items())

    def encode(self, params: Params) -> Array:
        units: list[float] = []
        for parent in self._parents & params.keys():
            if not self.parameters[parent].holds(params[parent]):
                raise ValueError(f"it is not known what is active for this {parent!r}")
        for name, kind in self.parameters.items():
            units += kind.encode(params[name]) if name in params else [INACTIVE] * kind.width
        return np.array(units)

    def decode(self, point: Array) -> Params:
        return self._active_part(self._values(point))

    def from_unit(self, row: Any) -> Params:
        """From one number in 0..1 for each parameter, in order, pinned and inactive ones too.

        Uniform numbers give each option an equal share, and a range its own scale.
        """
        units = np.asarray(row, dtype=float)
        if units.shape != (len(self.parameters),) or not np.isfinite(units).all():
            raise ValueError(f"expected a number from 0 to 1 for each of {list(self.parameters)}")
        return self.decode(self.spread(units.clip(0.0, 1.0)))

    def to_unit(self, params: Mapping[str, Any]) -> Array:
        """A row from which `from_unit` gives these parameters."""
        admitted, kinds = self.admit(params), self.parameters.items()
        return np.array([k.to_unit(admitted[n]) if n in admitted else INACTIVE for n, k in kinds])

    def spread(self, units: Array) -> Array:
        """Points, yet to be snapped, for rows such as `from_unit` takes."""
        kinds = enumerate(self.parameters.values())
        return np.concatenate([kind.spread(units[..., i]) for i, kind in kinds], axis=-1)

    def describe(self) -> dict[str, Any]:
        described = {name: kind.describe() for name, kind in self.parameters.items()}
        for name, condition in self._conditional.items():
            described[name]["when"] = {parent: allowed.tolist() for parent, allowed in condition}
        return described

    def dump(self, params: Params) -> dict[str, Any]:
        return {name: self.parameters[name].dump(value) for name, value in params.items()}

    def box(self, tried: Iterable[Params]) -> tuple["NamedSpace", Array]:
        return self, np.array([self.lower, self.upper])

    def snap(self, points: Array) -> Array:
        snapped = super().snap(points)
        indices = {}
        for name, kind, columns in self._discrete:
            # Clipping would tie the options of a Choice that a move has taken past 1.
            indices[name] = kind.indices((points if kind.width > 1 else snapped)[..., columns])
            snapped[..., columns] = kind.at(indices[name])
        for name, condition in self._conditional.items():
            active = np.ones(points.shape[:-1], dtype=bool)
            for parent, allowed in condition:
                index = indices.get(parent, 0)  # a pinned parent has its one value
                active &= allowed.take(allowed.searchsorted(index), mode="clip") == index
            np.copyto(snapped[..., self.columns[name]], INACTIVE, where=~active[..., None])
            indices[name] = np.where(active, indices.get(name, 0), -1)  # which no child allows
        return snapped

    def _values(self, point: Array) -> Params:
        units = point.tolist()
        return {name: k.decode(units[self.columns[name]]) for name, k in self.parameters.items()}

    def _active_part(self, values: Params) -> Params:
        for name in self._conditional:
            if not self.is_active(name, values):
                del values[name]
        return values

    def _whole_start(self, start: Mapping[str, Any]) -> Params:
        if not isinstance(start, Mapping):
            raise TypeError(f"start must be a dict of parameter values, not {start!r:.80}")
        whole = self.admit({**self._values(self.upper / 2), **start})
        for name in start.keys() - whole.keys():
            if unstated := [parent for parent in self.conditions[name] if parent not in start]:
                raise ValueError(f"start gives {name!r}, so it must also give {unstated}")
        return whole


def _checked(parameters: Mapping[str, Parameter]) -> dict[str, Parameter]:
    if not isinstance(parameters, Mapping) or not parameters:
        raise ValueError("the search space must be a dict of names to parameters such as Float")
    for name, parameter in parameters.items():
        if not isinstance(name, str):
            raise TypeError(f"parameter names must be strings, not {name!r}")
        if not isinstance(parameter, Parameter):
            raise TypeError(
                f"{name!r} is {parameter!r:.80}; declare it as tobyqa.Float(low, high), "
                "tobyqa.Int(low, high), tobyqa.Choice(options) or tobyqa.Ordered(values)"
            )
    return {name: parameter.checked(name) for name, parameter in parameters.items()}
