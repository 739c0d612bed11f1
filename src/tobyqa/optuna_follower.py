"""A search kept in step with the trials of an Optuna study."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from tobyqa.clock import Time, as_time
from tobyqa.parameters import Choice, Float, Int, Parameter
from tobyqa.search import Plan, Search
from tobyqa.space import Params
from tobyqa.summary import Summary
from tobyqa.trial import SUPPLIED


def to_parameter(distribution: BaseDistribution) -> Parameter:
    """Categories, and numbers on a grid, are known to us by their index."""
    if isinstance(distribution, CategoricalDistribution):
        return Choice(range(len(distribution.choices)))
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    if step := _grid_step(distribution):
        return Int(0, round((distribution.high - distribution.low) / step))
    kind = Int if isinstance(distribution, IntDistribution) else Float
    return kind(distribution.low, distribution.high, distribution.log)


def to_ours(distribution: BaseDistribution, value: Any) -> float:
    number = distribution.to_internal_repr(value)
    if isinstance(distribution, FloatDistribution | IntDistribution) and (
        step := _grid_step(distribution)
    ):
        return round((number - distribution.low) / step)
    return number


def from_ours(distribution: BaseDistribution, number: float) -> Any:
    if isinstance(distribution, FloatDistribution | IntDistribution) and (
        step := _grid_step(distribution)
    ):
        number = min(distribution.low + number * step, distribution.high)
    return distribution.to_external_repr(number)


def _grid_step(distribution: FloatDistribution | IntDistribution) -> float | None:
    return None if distribution.log else distribution.step


class Follower:
    """The study is the only record, so a new follower first plays its finished trials again."""

    def __init__(
        self,
        plan: Plan,
        distributions: dict[str, BaseDistribution],
        time: Callable[[FrozenTrial], Any] | None,
        trials: Sequence[FrozenTrial],
    ) -> None:
        self.distributions, self._time, self._plan = distributions, time, plan
        self._reset()
        if not self._replay(trials):
            self._reset()  # all trials then count as results from elsewhere

    def _reset(self) -> None:
        self._horizon = self._plan.budget
        self._search = Search(replace(self._plan, budget=self._horizon - 1))  # trial 0 is not ours
        self._seen = 0
        self._watched: list[int] = []

    def catch_up(self, trials: Sequence[FrozenTrial], asking: int | None = None) -> None:
        """Take in every trial that has finished, and make way for those of other workers."""
        self._watched += range(self._seen, len(trials))
        self._seen = max(self._seen, len(trials))
        for number in list(self._watched):
            trial = trials[number]
            if trial.state.is_finished():
                self._take(trial)
                self._watched.remove(number)
            elif (
                number != asking
                and number not in self._search.pending
                and (params := self._params(trial))
            ):
                self._search.open(self._search.foreign(number, params, SUPPLIED))

    def propose(self, number: int) -> dict[str, Any]:
        if number >= self._horizon:
            self._plan_further(number)
        if number not in self._search.pending:
            self._search.open(self._search.propose(number))
        return self._theirs(self._search.pending[number].trial.params)

    def summary(self) -> Summary:
        summary = self._search.summary()
        trials = tuple(replace(t, params=self._theirs(t.params)) for t in summary.trials)
        unit = summary.time_unit if self._time else "trial"
        return replace(summary, params=self._theirs(summary.params), trials=trials, time_unit=unit)

    def _replay(self, trials: Sequence[FrozenTrial]) -> bool:
        """Whether the study is what these rules would have made, one trial after another."""
        known_space = False
        for trial in trials:
            if not trial.state.is_finished():
                break
            fixed = trial.system_attrs.get("fixed_params", {})
            if known_space and trial.params.keys() - fixed.keys():
                proposed = self.propose(trial.number)
                drawn = trial.params.keys() & proposed.keys() - fixed.keys()
                if any(trial.params[name] != proposed[name] for name in drawn):
                    return False
            self._take(trial)
            self._seen += 1
            known_space |= trial.state == TrialState.COMPLETE
        return True

    def _plan_further(self, number: int) -> None:
        while self._horizon <= number:
            self._horizon *= 2
        old = self._search
        new = self._search = Search(replace(self._plan, budget=self._horizon), spent=number)
        for trial in old.finished:
            assert trial.value is not None
            new.open(new.foreign(trial.number, trial.params, trial.kind))
            new.close(trial.number, trial.value, trial.time)
        for pending in old.pending.values():
            new.open(replace(pending, proposal=None))

    def _take(self, trial: FrozenTrial) -> None:
        search, number = self._search, trial.number
        params, pending = self._params(trial), search.pending.get(number)
        if self._time and trial.state != TrialState.COMPLETE and not search.finished:
            search.pending.pop(number, None)
            return  # there is no clock yet to place it on
        if params and (pending is None or params != pending.trial.params):  # enqueued, say
            search.open(search.foreign(number, params, SUPPLIED))
        elif pending is None:
            return  # it ended before it had parameters
        # A pruned trial's last value comes from less training, so only its failure is used.
        value = trial.value if trial.state == TrialState.COMPLETE else None
        search.close(number, math.nan if value is None else value, self._time_of(trial))

    def _time_of(self, trial: FrozenTrial) -> Time | None:
        if self._time is None:
            return float(trial.number)
        if trial.state == TrialState.COMPLETE:
            return as_time(self._time(trial))
        # It may have ended before it could note its time, and has no value for a time to matter to.
        return self._search.finished[-1].time

    def _params(self, trial: FrozenTrial) -> Params | None:
        """None unless it has all our parameters, within their ranges."""
        try:
            ours = {name: to_ours(d, trial.params[name]) for name, d in self.distributions.items()}
            return self._plan.space.admit(ours)
        except (KeyError, ValueError):
            return None

    def _theirs(self, params: Params) -> dict[str, Any]:
        return {name: from_ours(d, params[name]) for name, d in self.distributions.items()}
