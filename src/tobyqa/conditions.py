"""`when=`: which parameters exist for which values of the others."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

from tobyqa.parameters import Int, Parameter

MOST_VALUES = 100_000  # in one condition

Condition = dict[str, frozenset[int]]  # for each parent, the indices of the values that it may have


def read_conditions(parameters: Mapping[str, Parameter]) -> dict[str, Condition]:
    """The condition of every parameter, empty for most. Parents come before their children."""
    conditions = {name: _condition(name, parameters) for name in parameters}
    try:
        return {name: conditions[name] for name in TopologicalSorter(conditions).static_order()}
    except CycleError as error:
        cycle = " → ".join(map(repr, error.args[1]))
        raise ValueError(f"the conditions form a cycle: {cycle}") from None


def _condition(name: str, parameters: Mapping[str, Parameter]) -> Condition:
    when = {} if parameters[name].when is None else parameters[name].when
    if not isinstance(when, Mapping):
        raise TypeError(f"`when` of {name!r} must be like {{'solver': ['sgd']}}, not {when!r:.80}")
    condition = {}
    for parent, values in when.items():
        if parent not in parameters:
            raise ValueError(f"{name!r} depends on {parent!r}, which is not in {list(parameters)}")
        kind = parameters[parent]
        if kind.count is None:
            raise ValueError(
                f"{name!r} depends on {parent!r}, which is continuous; "
                "a condition needs a Choice, an Ordered, an Int or a Float with a step"
            )
        try:
            admitted = [kind.admit(parent, value) for value in _listed(kind, values)]
        except (TypeError, ValueError) as error:
            raise ValueError(f"in the condition of {name!r}, {error}") from None
        if not admitted:
            raise ValueError(f"the condition of {name!r} allows no value of {parent!r}")
        condition[parent] = frozenset(map(kind.index, admitted))
    return condition


def _listed(parent: Parameter, values: Any) -> list[Any]:
    """One value may stand without its list, and a `range` may reach past an Int's values."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        return [values]
    if isinstance(values, tuple) and values in getattr(parent, "options", ()):
        return [values]
    listed = list(islice(values, MOST_VALUES + 1))
    if len(listed) > MOST_VALUES:
        raise ValueError(f"there are more than {MOST_VALUES} values")
    if isinstance(values, range) and isinstance(parent, Int):
        return list(filter(parent.holds, listed))
    return listed
