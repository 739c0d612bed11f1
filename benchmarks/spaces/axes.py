"""A search space in words that belong to no method, so that no rival's runs depend on our code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Params = dict[str, Any]
Observe = Callable[[Params], tuple[float, dict[str, float]]]  # the next trial's loss, constraints


@dataclass(frozen=True)
class Axis:
    """A real axis spans its levels, which are where the table was measured."""

    name: str
    kind: Literal["choice", "ordered", "real"]
    levels: tuple[Any, ...]
    log: bool = False
    parent: str | None = None  # it is active if that axis is, and has one of the values in `when`
    when: tuple[Any, ...] = ()

    def active(self, params: Params) -> bool:
        return self.parent is None or (self.parent in params and params[self.parent] in self.when)


def configure(axes: Sequence[Axis], pick: Callable[[Axis], Any]) -> Params:
    """A value for each active axis. Parents come before their children."""
    params: Params = {}
    for axis in axes:
        if axis.active(params):
            params[axis.name] = pick(axis)
    return params
