"""All observations so far as arrays, at a constant cost for each one added."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.base import Observation


def key(point: Array) -> bytes:
    """Equal for equal points, of which −0 and 0 are one."""
    return (point + 0.0).tobytes()


class History:
    def __init__(self, dimension: int) -> None:
        self._rows = np.empty((64, dimension + 2))
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def append(self, observation: Observation) -> int:
        """Returns the observation's index."""
        if self._count == len(self._rows):
            self._rows = np.concatenate([self._rows, self._rows])
        row = self._rows[self._count]
        row[0], row[1], row[2:] = observation.value, observation.time, observation.point
        self._count += 1
        return self._count - 1

    @property
    def values(self) -> Array:
        return self._rows[: self._count, 0]

    @property
    def times(self) -> Array:
        return self._rows[: self._count, 1]

    @property
    def points(self) -> Array:
        return self._rows[: self._count, 2:]

    def about(self, centre: int, members: list[int]) -> tuple[Array, Array, Array]:
        """The offsets d, the lags θ and the values of `members`, all less those of `centre`."""
        rows = self._rows.take(members, axis=0) - self._rows[centre]
        return rows[:, 2:], rows[:, 1], rows[:, 0]
