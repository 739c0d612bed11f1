"""One evaluation of the objective."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tobyqa.checks import real_number
from tobyqa.clock import Time, as_time
from tobyqa.space import Params

LARGEST_VALUE = 1e150  # beyond this, a sum of squares overflows
SUPPLIED = "supplied"  # the kind of a trial that came from elsewhere


@dataclass(frozen=True)
class Trial:
    """`ask` gives one without value and time; `Optimizer.trials` holds those that have both."""

    number: int
    params: Params
    kind: str  # why it was chosen: "design", "step", "geometry", "repeat", "supplied", ...
    value: float | None = None  # as it was told
    time: Time | None = None
    constraints: dict[str, float] = field(default_factory=dict)  # as told; met where ≤ 0
    control: float | None = None  # as told

    @property
    def failed(self) -> bool:
        """Whether its value is NaN, infinite or too large to compute with."""
        return self.value is not None and not abs(self.value) < LARGEST_VALUE


class Result(NamedTuple):
    """What is told of a trial."""

    value: float
    time: Time | None
    constraints: dict[str, float]
    control: float | None = None


def as_result(
    value: Any, time: Any, constraints: Mapping[str, Any] | None, control: Any = None
) -> Result:
    """From what a user gives."""
    limits = {} if constraints is None else constraints
    if not hasattr(limits, "keys") or not all(isinstance(name, str) for name in dict(limits)):
        raise TypeError(f"constraints must be a dict of names to numbers, not {limits!r:.80}")
    measured = {name: real_number(f"constraint {name!r}", limits[name]) for name in dict(limits)}
    control = None if control is None else real_number("control", control)
    return Result(real_number("value", value), as_time(time), measured, control)
