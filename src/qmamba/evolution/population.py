"""Points with their costs, and the archive of points that have lost their place."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]  # (n, d)
Costs = NDArray[np.float64]  # (n,), infinite where an evaluation failed, never NaN


class Population(NamedTuple):
    points: Points
    costs: Costs

    def take(self, members: NDArray[np.intp]) -> "Population":
        return Population(self.points.take(members, axis=0), self.costs[members])


def union(populations: list[Population]) -> Population:
    if len(populations) == 1:
        return populations[0]
    return Population(*(np.concatenate(parts) for parts in zip(*populations, strict=True)))


class Archive:
    """Once full, it overwrites its oldest points, or random ones if it is given `rng`."""

    def __init__(self, capacity: int, dimension: int, rng: np.random.Generator | None) -> None:
        self._points = np.empty((capacity, dimension))
        self._received = 0
        self._rng = rng

    @property
    def points(self) -> Points:
        return self._points[: self._received]

    def add(self, points: Points) -> None:
        capacity = len(self._points)
        while len(points):
            if self._rng is not None and self._received >= capacity:
                slots = self._rng.random(len(points)) * capacity
                self._points[slots.astype(np.intp)] = points
                return
            start = self._received % capacity
            count = min(len(points), capacity - start)
            self._points[start : start + count] = points[:count]
            self._received += count
            points = points[count:]
