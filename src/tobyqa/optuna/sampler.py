"""A sampler for Optuna."""

import threading
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from tobyqa.checks import whole_number
from tobyqa.optuna.answer import summarise
from tobyqa.optuna.attributes import Proposal, store_proposal, stored_proposal
from tobyqa.optuna.distributions import start_value, to_parameter, value_at
from tobyqa.optuna.follower import Follower, Settings
from tobyqa.optuna.times import TimeOf
from tobyqa.rules.base import Rules
from tobyqa.rules.registry import goal_option, rules_class
from tobyqa.summary import Summary

MOST_CLASHES = 5


class TobyqaSampler(BaseSampler):
    """Searches the space that the objective's trials reveal, conditions and constraints included.

    >>> sampler = TobyqaSampler(seed=0, budget=30)
    >>> study = optuna.create_study(sampler=sampler)
    >>> study.optimize(objective, n_trials=30)
    >>> sampler.recommend(study)  # study.best_params is misled by drift

    budget: how many trials to plan for. A study that goes on gets a plan twice as long.
    time: gives a finished trial's time, as a number or a datetime; by default, its number.
    constraints_func: gives a finished trial's constraints, as in Optuna's own samplers.
    assume: for a parameter that was added to the objective, the value that earlier trials used.
    goal, rules, options: as in `Optimizer`.
    """

    def __init__(
        self,
        seed: int | None = 0,
        budget: int = 30,
        *,
        goal: str = "final",
        time: TimeOf | None = None,
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
        assume: Mapping[str, Any] | None = None,
        rules: str | type[Rules] = "adaptive",
        **options: Any,
    ) -> None:
        seed = None if seed is None else whole_number("seed", seed, least=0)
        entropy: Any = np.random.SeedSequence(seed).entropy
        options |= goal_option(goal, rules)
        kind, budget = rules_class(rules, options), whole_number("budget", budget, least=1)
        self._settings = Settings(kind, options, budget, entropy, time, dict(assume or {}))
        self._constraints_func = constraints_func
        self._study_key: object = None
        self._follower: Follower | None = None
        self._latest: tuple[object, Proposal] = None, {}  # a trial's key, and its proposal
        self._lock = threading.RLock()

    def recommend(self, study: Study) -> dict[str, Any]:
        """The best parameters, with drift and noise taken out."""
        return self.summary(study).recommendation()

    def summary(self, study: Study) -> Summary:
        """The recommendation, the drift, and the trials corrected for it."""
        with self.following(study) as follower:
            return summarise(follower)

    @contextmanager
    def following(self, study: Study, asking: int | None = None) -> Iterator[Follower]:
        """The up-to-date follower of this study, for one thread at a time."""
        _check_one_objective(study)
        with self._lock:
            trials = _trials(study)
            # Names can repeat, and every study in memory has the same id.
            key = study.study_name, trials[0].datetime_start if trials else None
            follower, self._follower = self._follower, None  # an error may leave it half done
            if follower is None or key != self._study_key:
                maximize = study.direction == StudyDirection.MAXIMIZE
                follower = Follower(self._settings, maximize, trials)
            follower.catch_up(trials, asking)
            self._follower, self._study_key = follower, key
            yield follower

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        """Empty: only `sample_independent` is shown the range that the objective asks for now."""
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        _check_one_objective(study)
        return {n: self.sample_independent(study, trial, n, d) for n, d in search_space.items()}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Reads one parameter from the trial's proposal, which is made for all of them at once."""
        place = self._proposal(study, trial).get(param_name)
        if place is None:  # no finished trial has led us to expect it here
            if trial.number == 0:
                return start_value(param_name, param_distribution)
            stream = [self._settings.seed, trial.number, zlib.crc32(param_name.encode())]
            place = [np.random.default_rng(stream).random()]
        return value_at(to_parameter(param_name, param_distribution), place)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if self._constraints_func is not None:
            # Optuna 5 deprecates this argument, so a later one may lack the function.
            from optuna.samplers._base import _process_constraints_after_trial

            _process_constraints_after_trial(self._constraints_func, study, trial, state)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _proposal(self, study: Study, trial: FrozenTrial) -> Proposal:
        key = study.study_name, trial.number, trial.datetime_start
        with self._lock:
            if self._latest[0] != key:
                self._latest = key, stored_proposal(trial) or self._propose(study, trial)
            return self._latest[1]

    def _propose(self, study: Study, trial: FrozenTrial) -> Proposal:
        """Of two workers that write a proposal and then read, at least one sees the other's."""
        number, rank = trial.number, 0
        with self.following(study, number) as follower:
            for _ in range(MOST_CLASHES):
                if not (proposal := follower.propose(number, skip=rank)):
                    break
                store_proposal(study, trial, proposal)
                if not (rivals := follower.clashes(_trials(study), number)):
                    break
                rank = sum(rival < number for rival in rivals)  # in case they all try again
        return proposal


def _check_one_objective(study: Study) -> None:
    if len(study.directions) > 1:
        raise ValueError("TobyqaSampler handles one objective, not several")


def _trials(study: Study) -> list[FrozenTrial]:
    # As Optuna's own samplers do: under Hyperband, `get_trials` shows one bracket only.
    return study._get_trials(deepcopy=False)
