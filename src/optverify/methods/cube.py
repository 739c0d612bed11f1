"""A task's space as methods see it: one number from 0 to 1 for each parameter."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.parameters import Choice, Parameter
from tobyqa.space import NamedSpace


class Cube:
    """Pinned parameters get no axis unless `whole`, so that no method spends trials on them."""

    def __init__(self, parameters: Mapping[str, Parameter], whole: bool = False) -> None:
        self.space = NamedSpace(parameters)
        self.parameters = self.space.parameters
        self.axes = np.array([whole or kind.width > 0 for kind in self.parameters.values()])
        kinds = [kind for kind in self.parameters.values() if whole or kind.width]
        self.is_continuous = not any(kind.count or kind.when for kind in kinds)
        # For each axis, the number of its unordered options; 0 if it has an order.
        self.option_counts = [kind.count if isinstance(kind, Choice) else 0 for kind in kinds]

    def params(self, point: Array) -> dict[str, Any]:
        row = np.zeros(len(self.axes))
        row[self.axes] = point
        return self.space.from_unit(row)

    def point(self, params: Mapping[str, Any]) -> Array:
        point: Array = self.space.to_unit(params)[self.axes].clip(0.0, 1.0)
        return point
