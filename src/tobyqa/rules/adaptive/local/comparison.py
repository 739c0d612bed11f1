"""Which of two points is better? Under drift, only values taken side by side can tell."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.base import Observation, Proposal
from tobyqa.rules.history import key

ORDER = (0, 1, 1, 0, 1, 0, 0, 1)  # Thue and Morse's, which cancels linear and quadratic drift


class Comparison:
    LENGTH = len(ORDER)

    def __init__(self, holder: Array, challenger: Array) -> None:
        self._points = holder, challenger
        self._unasked = [] if np.array_equal(holder, challenger) else list(ORDER)
        self._asked: dict[Proposal, int] = {}
        self._results: list[tuple[int, float, float]] = []  # side, time, value

    @property
    def over(self) -> bool:
        """A result that never comes is not waited for."""
        return not self._unasked

    def propose(self, pending: Array) -> Proposal | None:
        """None while both points are being evaluated."""
        waiting = set(map(key, pending))
        for place, side in enumerate(self._unasked):
            if key(self._points[side]) not in waiting:
                proposal = Proposal(self._points[side], "repeat")
                self._asked[proposal] = self._unasked.pop(place)
                return proposal
        return None

    def take(self, observation: Observation) -> bool:
        """Whether the observation is one of this comparison's."""
        if observation.proposal not in self._asked:
            return False
        side = self._asked.pop(observation.proposal)
        if not np.isnan(observation.value):
            self._results.append((side, observation.time, observation.value))
        return True

    def challenger_won(self) -> bool:
        """The holder stays unless it is beaten by two standard errors, or always failed."""
        sides, times, values = np.array(self._results).reshape(-1, 3).T
        if sides.all() or not sides.any():
            return bool(sides.any()) and 0 not in self._asked.values()
        lags = (times - times.mean()) / (np.ptp(times) or 1.0)
        scaled = (values - values.mean()) / (np.ptp(values) or 1.0)
        effects = np.column_stack([sides, np.ones(len(sides)), lags, lags**2])
        weights = np.linalg.pinv(effects)
        residuals = scaled - effects @ weights @ scaled
        variance = residuals @ residuals / max(len(sides) - 4, 1) * (weights[0] @ weights[0])
        return bool(weights[0] @ scaled < -2 * np.sqrt(variance))
