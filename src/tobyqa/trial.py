"""One evaluation of the objective."""

from dataclasses import dataclass
from datetime import datetime

from tobyqa.space import Params

Time = float | datetime


@dataclass(frozen=True)
class Trial:
    """`ask` gives one without value and time; `Optimizer.trials` holds those that have both."""

    number: int
    params: Params
    kind: str  # why it was chosen: "design", "step", "geometry", "repeat", "supplied", ...
    value: float | None = None  # as it was told
    time: Time | None = None

    @property
    def failed(self) -> bool:
        """Whether its value is NaN, infinite or too large to compute with."""
        return self.value is not None and not abs(self.value) < 1e150
