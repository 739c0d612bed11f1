"""The observations that are kept: all of the latest, and ever fewer of the older ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Indices, Mask
from tobyqa.rules.base import Observation


class Moments(NamedTuple):
    times: Array  # by the user's clock, which the line in time and cycles follow
    steps: Array  # in usual gaps between trials, with long pauses cut short; all else follows these


@dataclass(frozen=True)
class Rows:
    """Columns, in the order told."""

    numbers: Array
    times: Array
    steps: Array
    values: Array
    errors: Array
    eligible: Mask
    points: Array  # drawn in
    limits: Array  # a column for each constraint; NaN where it was not measured

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, kept: Mask | Indices | slice) -> "Rows":
        return Rows(*(column[kept] for column in vars(self).values()))

    @property
    def measured(self) -> Mask:
        """Whether each has a value of its own, taken inside the space."""
        return np.asarray(self.eligible & ~np.isnan(self.values) & (self.errors == 0))

    @property
    def moments(self) -> Moments:
        return Moments(self.times, self.steps)


class Memory:
    def __init__(self, is_option: Mask) -> None:
        size, self._is_option = len(is_option), is_option
        none, points, limits = np.empty(0), np.empty((0, size)), np.empty((0, 0))
        self.rows = Rows(none, none, none, none, none, np.empty(0, bool), points, limits)
        self.capacity = max(c.KEPT_ROWS, min(c.KEPT_PER_COORDINATE * size, c.MOST_ROWS), 2 * size)
        self.names: list[str] = []  # of the constraints
        self.count = 0  # of all observations
        self.pace = 0.0  # the usual time between two of them
        self.latest_times = none  # of the last to be told, none of which is left out

    def add(self, observation: Observation) -> None:
        self.names += [name for name in observation.constraints if name not in self.names]
        limits = [observation.constraints.get(name, np.nan) for name in self.names]
        *columns, known = vars(self.rows).values()
        unknown = np.full((len(known), len(limits) - known.shape[1]), np.nan)
        time, point = observation.time, drawn_in(observation.point, self._is_option)
        row = self.count, time, self._step(time), observation.value, observation.error
        pairs = zip(
            [*columns, np.hstack([known, unknown])],
            [*row, observation.eligible, point, limits],
            strict=True,
        )
        self.rows = Rows(*(np.concatenate([column, [cell]]) for column, cell in pairs))
        self.latest_times = np.append(self.latest_times[-self.capacity :], time)
        self.count += 1
        if len(self.rows) >= self.capacity + c.DROPPED_TOGETHER:
            self._forget()

    def ahead(self, trials: float) -> Moments:
        """When so many more trials should have ended."""
        rows = self.rows
        time, step = rows.times.max() + trials * self.pace, rows.steps.max()
        return Moments(np.array([time]), np.array([step + trials * (self.pace > 0)]))

    def _step(self, time: float) -> float:
        """Keeps the pace up to date as well."""
        if not len(self.rows):
            return 0.0
        order = self.rows.times.argsort()
        times, steps = self.rows.times[order], self.rows.steps[order]
        beyond = time - min(max(time, times[0]), times[-1])
        gap = min(abs(beyond), c.LONGEST_PAUSE * self.pace or np.inf)
        self.pace += (gap - self.pace) / min(self.count, c.PACE_MEMORY)
        return float(np.interp(time, times, steps) + np.sign(beyond) * gap / (self.pace or 1.0))

    def _forget(self) -> None:
        """Drops the rows that are closest to a neighbour in time, for their age, and in space."""
        rows = self.rows
        order = np.lexsort([rows.numbers, rows.times])
        places = np.maximum.accumulate(rows.numbers[order]) + 1e-3 * np.arange(len(rows))
        alone = 1 / crowding(rows.points[order]).sum(axis=1)
        weights = np.sqrt(alone) / (self.count - places + 1)
        weights[self.count - places > c.OLDEST] = 0
        usable = np.flatnonzero(rows.measured[order])
        met = usable[(rows.limits[order[usable]] <= 0).all(axis=1)]
        # However long trials fail or break a constraint, there must still be an answer.
        weights[usable[-c.PROTECTED :]] = weights[met[-2:]] = np.inf
        weights[-self.capacity // 3 :] = np.inf
        kept = np.arange(len(rows))
        for _ in range(c.DROPPED_TOGETHER):
            padded = np.concatenate([[-1 - self.count], places[kept], [self.count + 1]])
            kept = np.delete(kept, ((padded[2:] - padded[:-2]) * weights[kept]).round(9).argmin())
        self.rows = rows[np.sort(order[kept])]


def drawn_in(points: Array, is_option: Mask) -> Array:
    """With options about as far apart as two values of a range. Snapping undoes it."""
    return np.where(is_option, 0.5 + (points - 0.5) * c.OPTION_SPACING, points)


def squared_distances(left: Array, right: Array) -> Array:
    squares = (left * left).sum(axis=1)[:, None] + (right * right).sum(axis=1)
    return np.asarray(np.maximum(squares - 2 * left @ right.T, 0))


def crowding(points: Array, others: Array | None = None) -> Array:
    """For each pair, from 1 at one place to nearly 0 in different regions."""
    squares = squared_distances(points, points if others is None else others)
    return np.exp(-squares / (c.REGION**2 * points.shape[1]))
