"""One evaluation of the objective."""

from dataclasses import dataclass, field

from tobyqa.clock import Time
from tobyqa.space import Params

LARGEST_VALUE = 1e150  # beyond this, a sum of squares overflows


@dataclass(frozen=True)
class Trial:
    """`ask` gives one without value and time; `Optimizer.trials` holds those that have both."""

    number: int
    params: Params
    kind: str  # why it was chosen: "design", "step", "geometry", "repeat", "supplied", ...
    value: float | None = None  # as it was told
    time: Time | None = None
    constraints: dict[str, float] = field(default_factory=dict)  # as told; met where ≤ 0

    @property
    def failed(self) -> bool:
        """Whether its value is NaN, infinite or too large to compute with."""
        return self.value is not None and not abs(self.value) < LARGEST_VALUE
