"""The finished trials of a run of any length. Old ones are kept by column, to save memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

import numpy as np

from tobyqa.trial import Trial

BLOCK = 512  # trials packed at a time, once as many later ones have come


def _packed(values: list[Any]) -> Any:
    """An array, if that gives back the very same values."""
    kinds = set(map(type, values))
    exact = kinds == {float} or (kinds == {int} and max(map(abs, values)) < 2**63)
    return np.array(values) if exact else values


def _unpacked(column: Any) -> list[Any]:
    values: list[Any] = column.tolist() if isinstance(column, np.ndarray) else column
    return values


@dataclass(frozen=True)
class Dicts:
    """Dicts that mostly have the same keys."""

    keys: list[tuple[str, ...]]  # each arrangement once
    which: Any  # the arrangement of each dict
    columns: dict[str, Any]

    @classmethod
    def of(cls, dicts: list[dict[str, Any]]) -> "Dicts":
        keys: dict[tuple[str, ...], int] = {}
        which = np.array([keys.setdefault(tuple(each), len(keys)) for each in dicts], np.uint16)
        names = dict.fromkeys(chain(*keys))
        return cls(list(keys), which, {n: _packed([d[n] for d in dicts if n in d]) for n in names})

    def __iter__(self) -> Iterator[dict[str, Any]]:
        columns = {name: iter(_unpacked(column)) for name, column in self.columns.items()}
        for which in self.which.tolist():
            yield {name: next(columns[name]) for name in self.keys[which]}


@dataclass(frozen=True)
class Block:
    numbers: Any
    params: Dicts
    kinds: Any
    values: Any
    times: Any
    constraints: Dicts
    controls: Any  # None if there are none

    @classmethod
    def of(cls, trials: list[Trial]) -> "Block":
        kinds: dict[str, str] = {}  # one string for each kind, not one for each trial
        controls = [trial.control for trial in trials]
        return cls(
            _packed([trial.number for trial in trials]),
            Dicts.of([trial.params for trial in trials]),
            [kinds.setdefault(trial.kind, trial.kind) for trial in trials],
            _packed([trial.value for trial in trials]),
            _packed([trial.time for trial in trials]),
            Dicts.of([trial.constraints for trial in trials]),
            None if controls.count(None) == len(trials) else _packed(controls),
        )

    def __iter__(self) -> Iterator[Trial]:
        numbers, values, times = map(_unpacked, (self.numbers, self.values, self.times))
        controls = repeat(None) if self.controls is None else _unpacked(self.controls)
        columns = numbers, self.params, self.kinds, values, times, self.constraints, controls
        return map(Trial, *columns)


class TrialLog(Sequence[Trial]):
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._recent: list[Trial] = []

    def append(self, trial: Trial) -> None:
        self._recent.append(trial)
        if len(self._recent) == 2 * BLOCK:
            self._blocks.append(Block.of(self._recent[:BLOCK]))
            del self._recent[:BLOCK]

    def snapshot(self) -> Sequence[Trial]:
        """The trials so far, at a cost that hardly grows with their number."""
        if not self._blocks:
            return tuple(self._recent)
        copy = TrialLog()
        copy._blocks, copy._recent = list(self._blocks), list(self._recent)
        return copy

    def __len__(self) -> int:
        return BLOCK * len(self._blocks) + len(self._recent)

    def __iter__(self) -> Iterator[Trial]:
        return chain(*self._blocks, self._recent)

    def __reversed__(self) -> Iterator[Trial]:
        yield from reversed(self._recent)
        for block in reversed(self._blocks):
            yield from reversed(list(block))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            position = range(len(self))[index]
            return self[position : position + 1][0]
        wanted = range(len(self))[index]
        last = len(self._blocks)
        parts = {
            part: self._recent if part == last else list(self._blocks[part])
            for part in {min(position // BLOCK, last) for position in wanted}
        }
        return tuple(parts[part := min(i // BLOCK, last)][i - part * BLOCK] for i in wanted)
