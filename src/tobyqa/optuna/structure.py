"""The search space of a define-by-run objective, inferred from its finished trials.

A parameter may be missing from some trials, or have several ranges, because it depends on another
parameter or because the objective was edited. The simplest account of the trials is taken.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from tobyqa.arrays import Array
from tobyqa.optuna.distributions import to_parameter

Mask = NDArray[np.bool_]  # one entry for each trial

FEW_VALUES = 12  # any subset of up to so many numbers may be a condition; of more, only a threshold
MOST_CLAUSES = 3
EVIDENCE = 3  # trials that must agree before an edit is believed, or a change at every trial
# The kinds of clause. Each is likelier than the one before to fit the trials by chance.
OPTIONS, SMALL_THRESHOLD, SMALL_SET, THRESHOLD, CONTINUOUS = range(5)


@dataclass(frozen=True)
class Clause:
    """A test of one parameter, which fails where that is absent. Options go by their index."""

    parent: str
    kind: int
    among: tuple[float, ...] = ()  # empty for a threshold
    low: float = -np.inf
    high: float = np.inf

    def holds(self, numbers: Any) -> Any:
        if self.among:
            return np.equal.outer(numbers, self.among).any(axis=-1)
        return (self.low <= numbers) & (numbers <= self.high)


@dataclass(frozen=True)
class Ranges:
    """The latest range for each value of one parent."""

    parent: str
    latest: dict[float, BaseDistribution]
    edits: int  # how many earlier ranges they have replaced


@dataclass(frozen=True)
class Behaviour:
    """When a parameter is suggested, and from what."""

    distribution: BaseDistribution  # the latest
    clauses: tuple[Clause, ...] = ()  # it is suggested only where all of them hold
    explained: bool = True  # whether it is also suggested wherever they do
    moving: bool = False  # whether its range depends on other parameters
    ranges: Ranges | None = None  # if it is known how
    since: int = 0  # the number of the first trial after an edit added it
    removed: bool = False
    deciders: frozenset[str] = frozenset()  # all that might decide on it, for all the trials show


def as_number(distribution: BaseDistribution, value: Any) -> float:
    """Infinite for a value that has no place on today's scale."""
    try:
        return float(distribution.to_internal_repr(value))
    except ValueError:
        return np.inf


def infer_structure(trials: Sequence[FrozenTrial]) -> dict[str, Behaviour]:
    """`trials` are finished, and in the order of their numbers."""
    evidence = _Evidence(trials)
    found: dict[str, Behaviour] = {}
    for name in TopologicalSorter(evidence.earlier).static_order():
        found[name] = evidence.explain_range(name, evidence.explain_presence(name))
    return {name: found[name] for name in evidence.latest}


class _Evidence:
    def __init__(self, trials: Sequence[FrozenTrial]) -> None:
        self.trials = trials
        self.numbers = np.array([trial.number for trial in trials])
        # A trial that stopped early may not have reached all its parameters.
        self.whole = np.array([trial.state == TrialState.COMPLETE for trial in trials])
        self.latest = {name: d for trial in trials for name, d in trial.distributions.items()}
        self.columns = {name: self._column(name) for name in self.latest}
        self.edited: set[str] = set()
        # Only what was suggested before a parameter, every time, can decide on it.
        self.earlier: dict[str, list[str]] = {}
        for order in dict.fromkeys(tuple(trial.distributions) for trial in trials):
            before: set[str] = set()
            for place, name in enumerate(order):
                self.earlier[name] = [
                    n for n in self.earlier.get(name, order[:place]) if n in before
                ]
                before.add(name)

    def explain_presence(self, name: str) -> Behaviour:
        plain, has = Behaviour(self.latest[name]), ~np.isnan(self.columns[name])
        lacks = self.whole & ~has
        if not lacks.any():
            return plain
        clauses = sorted(self._clauses(name, has), key=lambda clause: clause.kind)
        rule = self._rule(clauses, lacks)
        if rule and len(rule) == 1 and rule[0].kind <= SMALL_THRESHOLD:
            return self._with_rule(plain, rule, clauses, lacks)

        unexplained = replace(plain, explained=False, deciders=frozenset(self.latest))
        simple = [clause for clause in clauses if clause.kind <= SMALL_THRESHOLD]
        first, last = self.numbers[has][[0, -1]]
        recent, old = lacks & (self.numbers > first), lacks & (self.numbers < last)
        if (since := self._rule(simple, recent, most=1)) is not None:  # it may have been added
            if rule is None and has.sum() >= EVIDENCE:
                added = self._with_rule(plain, since, clauses, recent)
                return replace(added, since=int(first))
            return replace(unexplained, clauses=since)
        if rule:
            return self._with_rule(plain, rule, clauses, lacks)
        until = self._rule(simple, old, most=1)
        if until is not None and self._passing(until, lacks).sum() >= EVIDENCE:
            return replace(plain, removed=True)
        options = [c for c in clauses if c.kind == OPTIONS and (lacks & ~self._holds(c)).any()]
        return replace(unexplained, clauses=tuple(options[:1]))

    def explain_range(self, name: str, behaviour: Behaviour) -> Behaviour:
        has = ~np.isnan(self.columns[name])
        if isinstance(behaviour.distribution, CategoricalDistribution):
            return behaviour  # Optuna lets no objective vary its options
        seen: dict[BaseDistribution, int] = {}
        ranges = [t.distributions[name] for t in self.trials if name in t.distributions]
        codes = np.array([seen.setdefault(each, len(seen)) for each in ranges])
        changes = np.flatnonzero(np.diff(codes))
        if not len(changes):
            return behaviour
        parents = [parent for parent in self.earlier[name] if parent not in self.edited]
        tables = (self._ranges(parent, has, ranges) for parent in parents)
        table = min(filter(None, tables), key=lambda each: each.edits, default=None)
        moving = replace(behaviour, moving=True, deciders=frozenset(self.latest))
        if table and EVIDENCE * table.edits <= len(changes):
            return replace(moving, ranges=table)
        if (np.diff(changes) == 1).sum() >= EVIDENCE or any(
            _changes_along(self.columns[parent][has], codes) <= len(changes) for parent in parents
        ):
            return moving
        self.edited.add(name)
        return behaviour

    def _ranges(self, parent: str, has: Mask, ranges: list[BaseDistribution]) -> Ranges | None:
        """None unless the parent has few values, and no range that it once left comes back."""
        if self._kind(parent) > SMALL_THRESHOLD:
            return None
        latest: dict[float, BaseDistribution] = {}
        seen = set()
        for value, each in zip(self.columns[parent][has].tolist(), ranges, strict=True):
            if (value, each) in seen and latest[value] != each:
                return None
            latest[value] = each
            seen.add((value, each))
        return Ranges(parent, latest, len(seen) - len(latest))

    def _column(self, name: str) -> Array:
        latest, params = self.latest[name], (trial.params for trial in self.trials)
        return np.array([as_number(latest, p[name]) if name in p else np.nan for p in params])

    def _kind(self, name: str) -> int:
        if isinstance(self.latest[name], CategoricalDistribution):
            return OPTIONS
        count = to_parameter(name, self.latest[name]).count
        if count is None:
            return CONTINUOUS
        return SMALL_THRESHOLD if count <= FEW_VALUES else THRESHOLD

    def _clauses(self, name: str, has: Mask) -> Iterator[Clause]:
        """The strictest tests that every trial with this parameter passes."""
        for parent in self.earlier[name]:
            kind, seen = self._kind(parent), tuple(np.unique(self.columns[parent][has]).tolist())
            if kind != OPTIONS:
                yield Clause(parent, kind, low=seen[0])
                yield Clause(parent, kind, high=seen[-1])
            if kind <= SMALL_THRESHOLD:
                yield Clause(parent, OPTIONS if kind == OPTIONS else SMALL_SET, seen)

    def _holds(self, clause: Clause) -> Mask:
        return clause.holds(self.columns[clause.parent])

    def _passing(self, rule: Sequence[Clause], trials: Mask) -> Mask:
        return np.logical_and.reduce([trials, *map(self._holds, rule)])

    def _rule(
        self, clauses: list[Clause], lacks: Mask, most: int = MOST_CLAUSES
    ) -> tuple[Clause, ...] | None:
        """A few clauses that rule out all these trials; None if there are none.

        One at most is a threshold among many values: several would fence in any cluster of trials.
        """
        rule: list[Clause] = []
        while lacks.any():
            if len(rule) == most:
                return None
            left = [(lacks & self._holds(clause)).sum() for clause in clauses]
            usable = [i for i, c in enumerate(clauses) if c.kind < THRESHOLD or not left[i]]
            if not usable:
                return None
            rule.append(clauses[min(usable, key=left.__getitem__)])
            lacks = self._passing(rule[-1:], lacks)
        return tuple(rule)

    def _with_rule(
        self, plain: Behaviour, rule: tuple[Clause, ...], clauses: list[Clause], lacks: Mask
    ) -> Behaviour:
        """A clause that would serve as well, by its parent's value, may be the true one."""
        rivals = [
            clause
            for clause in clauses
            if not self._passing([clause], lacks).any()
            and not np.isnan(self.columns[clause.parent][lacks]).all()
        ]
        return replace(plain, clauses=rule, deciders=frozenset(c.parent for c in (*rule, *rivals)))


def _changes_along(parent: Array, codes: Array) -> float:
    """How often the range changes as the parent grows; inf if it is no function of the parent."""
    order = parent.argsort()
    changes = np.diff(codes[order]) != 0
    tied = parent[order][1:] == parent[order][:-1]
    return np.inf if (changes & tied).any() else float(changes.sum())
