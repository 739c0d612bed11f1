"""The part of the record that the wide phase fits, so that a turn's cost stays flat.

A row is one observation, or the mean of some replicates.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Indices, Mask, Record
from tobyqa.rules.adaptive.wide.cube import Cube


class Row(NamedTuple):
    members: tuple[int, ...]
    time: float
    value: float
    weight: int  # how many members the value is the mean of


@dataclass(frozen=True)
class Table:
    """The rows at one moment, as columns."""

    rows: tuple[Row, ...]
    indices: Indices  # of each row's first member
    points: Array  # in the cube
    times: Array
    ranks: Array
    values: Array
    weights: Array
    errors: Array
    eligible: Mask
    twins: Mask  # per pair of rows, whether they are at one point
    single: Mask  # whether its point has been evaluated only once
    has_outliers: bool
    total: int  # observations in the record


class Rows:
    def __init__(self, record: Record, cube: Cube) -> None:
        self._record, self._cube = record, cube
        self._rows: dict[int, Row] = {}
        self.has_outliers = False  # whether a value has proved too good to be true
        self.added = 0  # in all, dropped ones included
        wanted = c.LEAST_ROWS + c.ROWS_PER_COORDINATE * cube.size
        self.capacity = max(min(wanted, c.MOST_ROWS), 3 * cube.size)

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, index: int, slope: float, noise: float, merge: bool = True) -> None:
        """`slope` and `noise` are those of the latest fit, and tell outliers among replicates."""
        history, leader = self._record.history, int(self._record.leaders[index]) if merge else index
        if np.abs(self._cube.into(history.points[index]) - 0.5).max() > 0.5 + c.MARGIN:
            return
        if leader not in self._rows:
            self._rows[leader] = Row((index,), history.times[index], history.values[index], 1)
            self.added += 1
            return
        members = [*self._rows[leader].members, index]
        times, values = history.times[members], history.values[members]
        corrected = values - slope * times
        # Of two that disagree the worse is kept: the fit can discount it, but must trust a better.
        distances = np.abs(corrected - np.sort(corrected)[len(members) // 2])
        usual = np.sort(distances)[(len(members) - 1) // 2] * (1 + 1e-6)
        kept = distances <= max(c.OUTLIER_SCORE * noise * 2**0.5, usual)
        time, value = times[kept].mean(), values[kept].mean()
        self._rows[leader] = Row(tuple(members), time, value, kept.sum())
        self.has_outliers |= bool(corrected.min() < corrected[kept].min())

    def drop(self, indices: Indices) -> None:
        if gone := set(indices.tolist()):
            self._rows = {key: row for key, row in self._rows.items() if row.members[0] not in gone}

    def table(self) -> Table:
        record, rows = self._record, tuple(self._rows.values())
        indices = np.array([row.members[0] for row in rows], dtype=np.intp)
        times, values, weights = np.array([row[1:] for row in rows]).reshape(-1, 3).T
        points, sites = self._cube.into(record.history.points[indices]), record.sites[indices]
        twins = sites == sites[:, None]
        return Table(
            rows,
            indices,
            points,
            times,
            record.ranks(times),
            values,
            weights,
            record.errors[indices],
            record.eligible[indices] & (np.abs(points - 0.5) <= 0.5 + 1e-9).all(axis=1),
            twins,
            twins @ np.array([len(row.members) for row in rows]) == 1,
            self.has_outliers,
            len(record),
        )
