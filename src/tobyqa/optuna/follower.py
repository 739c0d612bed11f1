"""A search kept in step with the trials of an Optuna study."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from tobyqa.optuna.attributes import Proposal, constraints_of, proposal_text, stored_proposal
from tobyqa.optuna.layout import Layout
from tobyqa.optuna.reports import Inferred, Reports
from tobyqa.optuna.structure import infer_structure
from tobyqa.optuna.times import TimeOf, Times
from tobyqa.rules.base import Rules
from tobyqa.search import Pending, Plan, Search, check_constraints
from tobyqa.trial import SUPPLIED, Trial

REVISION = 1.5  # pruned trials are inferred again when the completed ones have grown so many times
NEAR, ROUNDING = 0.01, 1e-12  # in ranges


@dataclass(frozen=True)
class Settings:
    rules: type[Rules]
    options: dict[str, Any]
    budget: int
    seed: int
    time: TimeOf | None
    assume: Mapping[str, Any]


class Follower:
    """The study is the only record, so a new follower first plays its finished trials again.

    The search starts afresh from all trials whenever the inferred space changes.
    """

    def __init__(self, settings: Settings, maximize: bool, trials: Sequence[FrozenTrial]) -> None:
        self.settings, self.maximize = settings, maximize
        self.finished: dict[int, FrozenTrial] = {}  # those that suggested something
        self.errors: dict[int, float] = {}  # of the values that the search was told
        self.times = Times(settings.time)
        self.layout: Layout | None = None
        self.search: Search | None = None
        self.reports: Reports | None = None
        self._seen, self._watched = 0, list[int]()
        self._shown: dict[int, tuple[int, str]] = {}  # by running trials, when last placed
        self._foreseen = 0  # trials in a row that fitted the layout
        self._inferred_from: int | None = None  # the fewest curves behind a pruned trial's value
        self._spread = 0.0  # of the values: the error of a trial that an edit has outdated
        self._planned = 0  # the budget that the search has spent, or that was spent before it
        self._replay(trials)

    def catch_up(self, trials: Sequence[FrozenTrial], asking: int | None = None) -> None:
        """Take in every trial that has finished, and make way for those that are running."""
        self._watched += range(self._seen, len(trials))
        self._seen = max(self._seen, len(trials))
        for number in [n for n in self._watched if trials[n].state.is_finished()]:
            self._take(trials[number])
            self._watched.remove(number)
        for number in self._watched:
            if number != asking:
                self._has_moved(trials[number])

    def propose(self, number: int, skip: int = 0) -> Proposal:
        """Empty until a trial has shown what the space is. `skip` leaves the next few to others."""
        search = self.search
        if search is None or self.layout is None:
            return {}
        horizon = self.settings.budget
        while horizon <= number:
            horizon *= 2
        # Other workers and enqueued trials use up the budget too.
        if (budget := self._planned + skip + horizon - number) != search.plan.budget:
            search.replan(budget)
        search.pending.pop(number, None)
        for each in (*range(-skip, 0), number):
            search.open(search.propose(each))
        for each in range(-skip, 0):
            del search.pending[each]
        self._planned += skip + 1
        return self.layout.proposal(search.pending[number].trial.params)

    def clashes(self, trials: Sequence[FrozenTrial], number: int) -> list[int]:
        """The trials that have gone to almost the same point while this one was being proposed."""
        assert self.search is not None
        pending = self.search.pending
        others = [n for n in (*self._watched, *range(self._seen, len(trials))) if n != number]
        moved = [n for n in others if self._has_moved(trials[n])]
        return [n for n in moved if _distance(pending[n], pending[number]) <= NEAR]

    def _replay(self, trials: Sequence[FrozenTrial]) -> None:
        """Proposals are made again for as long as the study is what they would have made."""
        exact = True
        for trial in trials:
            if not trial.state.is_finished():
                break
            if exact and (stored := stored_proposal(trial)):
                exact = self.propose(trial.number) == stored
            self._take(trial)
            self._seen += 1
        if not exact:
            self._start_search()

    def _take(self, trial: FrozenTrial) -> None:
        check_constraints(self.settings.rules, constraints_of(trial))
        self._shown.pop(trial.number, None)
        if not trial.params or not self.times.add(trial):
            if self.search:
                self.search.pending.pop(trial.number, None)
            return
        changed = self._learn_space(trial)
        self.finished[trial.number] = trial
        if not changed:
            self._note_reports(trial)
        if changed or self._has_better_curves():
            self._start_search()
        else:
            self._tell(trial)

    def _has_better_curves(self) -> bool:
        if self.reports is None or self._inferred_from is None:
            return False
        return len(self.reports.completed) >= max(REVISION * self._inferred_from, 2)

    def _learn_space(self, trial: FrozenTrial) -> bool:
        """Whether the space has changed with this trial."""
        before = self.layout
        foreseen = self._foreseen + 1 if before and before.fits(trial) else 0
        # Trials that fit can still favour a simpler account, so look after 1, 2, 4, … of them.
        if not foreseen & (foreseen - 1):
            trials = sorted([*self.finished.values(), trial], key=lambda each: each.number)
            self.layout = Layout(infer_structure(trials), self.settings.assume, before)
        self._foreseen = foreseen
        assert self.layout is not None
        return before is None or self.layout.space is not before.space

    def _start_search(self) -> None:
        if self.layout is None:
            return
        rules, options, seed = self.settings.rules, self.settings.options, self.settings.seed
        spent = self._planned = max(self.finished) + 1
        plan = Plan(self.layout.space, rules, options, self.settings.budget, seed, self.maximize)
        self.search, self._inferred_from, self._shown = Search(plan, spent), None, {}
        self.reports = Reports(plan)
        trials = [self.finished[number] for number in sorted(self.finished)]
        self._spread = _spread(trials)
        for trial in trials:
            self._note_reports(trial)
        for trial in trials:
            self._tell(trial)

    def _has_moved(self, trial: FrozenTrial) -> bool:
        """As `_place`, which is skipped while a running trial shows nothing new."""
        shown = len(trial.params), proposal_text(trial)
        if self._shown.get(trial.number) == shown:
            return False
        self._shown[trial.number] = shown
        return self._place(trial)

    def _place(self, trial: FrozenTrial) -> bool:
        """Make it pending at the point where it really is. Returns whether that is news."""
        search, number, proposal = self.search, trial.number, stored_proposal(trial)
        if search is None or self.layout is None:
            return False
        expected = proposal
        if number == 0 and not proposal and not trial.state.is_finished():
            expected = self.layout.proposal(self.layout.space.start)  # where it goes without one
        if not (trial.params or expected):
            return False
        params, known = self.layout.ours(trial, expected), search.pending.get(number)
        if params is None:
            placed = Pending(Trial(number, trial.params, SUPPLIED), None, None, eligible=False)
        else:
            placed = search.foreign(number, params, "step" if proposal else SUPPLIED)
        if known and _distance(known, placed) <= ROUNDING:
            return False
        search.open(placed)
        return True

    def _note_reports(self, trial: FrozenTrial) -> None:
        assert self.search and self.reports
        self._place(trial)
        self.reports.add(trial, self.search.pending[trial.number], self.times.elapsed(trial))

    def _tell(self, trial: FrozenTrial) -> None:
        """Its reports must have been noted."""
        search, number = self.search, trial.number
        assert search and self.layout and self.reports
        value, error, hope = Inferred(math.nan)
        if trial.state == TrialState.COMPLETE and trial.value is not None:
            value = trial.value
        elif trial.state == TrialState.PRUNED and trial.intermediate_values:
            value, error, hope = self.reports.final_value(trial)
            if self._inferred_from is None:
                self._inferred_from = len(self.reports.completed)
        if self.layout.is_outdated(trial):
            search.pending[number] = replace(search.pending[number], eligible=False)
            error, hope = math.hypot(error, self._spread), math.hypot(hope, self._spread)
        self.errors[number] = error
        search.close(number, value, self.times.finished[number], constraints_of(trial), error=hope)


def _spread(trials: Sequence[FrozenTrial]) -> float:
    values = np.array([t.value for t in trials if t.state == TrialState.COMPLETE], dtype=float)
    values = values[np.isfinite(values)]
    return float(np.median(np.abs(values - np.median(values)))) if len(values) else 0.0


def _distance(one: Pending, other: Pending) -> float:
    if one.point is None or other.point is None:
        return math.inf
    return float(np.abs(one.point - other.point).max(initial=0))
