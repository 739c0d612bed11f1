"""Users' own methods, named in the config as `module:Class`. Nothing they do is trusted."""

from typing import Any

import numpy as np

from optverify.config.user_code import blamed, load_class
from optverify.errors import InputError
from optverify.methods.base import Method
from tobyqa.arrays import Array


class Rival(Method):
    """Stands between a search and a user's class, so that a fault there is one clear error."""

    def __init__(self, reference: str, start: Array, budget: int, seed: int, /, **settings: Any):
        super().__init__(start, budget, seed)
        self.reference = reference
        kind = load_class(reference, Method)
        with blamed(reference, "creating it"):
            self.theirs = kind(start.copy(), budget, seed, **settings)

    def ask(self, time: float) -> Array:
        return self._point("ask", time)

    def tell(self, point: Array, time: float, loss: float) -> None:
        super().tell(point, time, loss)
        with blamed(self.reference, "tell"):
            self.theirs.tell(point, time, loss)

    def recommend(self) -> Array:
        return self._point("recommend")

    def _point(self, function: str, *arguments: float) -> Array:
        with blamed(self.reference, function):
            given = getattr(self.theirs, function)(*arguments)
        try:
            point = np.array(given, dtype=float)
        except (TypeError, ValueError, RuntimeError):
            point = np.empty(0)
        if point.shape != self.start.shape or not ((point >= 0) & (point <= 1)).all():
            shown = " ".join(repr(given).split())
            raise InputError(
                f"{self.reference}: {function} must return {len(self.start)} numbers from 0 to 1, "
                f"but after {len(self.points)} trials it returned {shown:.200}"
            )
        return point
