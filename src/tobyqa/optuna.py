"""A sampler for Optuna."""

import logging
import threading
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.search_space import IntersectionSearchSpace
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial

from tobyqa.checks import whole_number
from tobyqa.optuna_follower import Follower, from_ours, to_parameter
from tobyqa.rules.base import Rules
from tobyqa.rules.registry import rules_class
from tobyqa.search import Plan
from tobyqa.space import NamedSpace
from tobyqa.summary import Summary

logger = logging.getLogger("tobyqa")


class TobyqaSampler(BaseSampler):
    """Samples the parameters that all completed trials share; any other is drawn at random.

    >>> sampler = TobyqaSampler(seed=0, budget=30)
    >>> study = optuna.create_study(sampler=sampler)
    >>> study.optimize(objective, n_trials=30)
    >>> sampler.recommend(study)  # study.best_params is misled by drift

    budget: how many trials to plan for. A study that goes on gets a plan twice as long.
    time: gives a finished trial's time, as a number or a datetime; by default, its number.
    rules, options: as in `Optimizer`.
    """

    def __init__(
        self,
        seed: int | None = 0,
        budget: int = 30,
        *,
        time: Callable[[FrozenTrial], Any] | None = None,
        rules: str | type[Rules] = "adaptive",
        **options: Any,
    ) -> None:
        seed = None if seed is None else whole_number("seed", seed, least=0)
        self._seed: Any = np.random.SeedSequence(seed).entropy
        self._budget = whole_number("budget", budget, least=1)
        self._rules, self._options, self._time = rules_class(rules, options), options, time
        self._forget(None)
        self._lock = threading.Lock()

    def recommend(self, study: Study) -> dict[str, Any]:
        """The best parameters, with drift and noise taken out."""
        return self.summary(study).params

    def summary(self, study: Study) -> Summary:
        """The recommendation, the drift, and the trials corrected for it."""
        with self._lock:
            distributions = self._shared_distributions(study)
            if not distributions:
                raise RuntimeError(
                    "there is nothing to recommend: no trial with parameters has completed"
                )
            return self._follow(study, distributions).summary()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            return self._shared_distributions(study)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._lock:
            return self._follow(study, search_space, trial.number).propose(trial.number)

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if trial.number == 0:  # the space is not known yet, but its middle is where we would start
            middle = NamedSpace({param_name: to_parameter(param_distribution)}).start
            return from_ours(param_distribution, middle[param_name])
        if self._follower and param_name not in self._noted | set(self._follower.distributions):
            self._noted.add(param_name)
            logger.warning(
                "%r is not the same in every trial, so it is drawn at random.", param_name
            )
        stream = [self._seed, trial.number, zlib.crc32(param_name.encode())]
        random = RandomSampler(int(np.random.SeedSequence(stream).generate_state(1)[0]))
        return random.sample_independent(study, trial, param_name, param_distribution)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def _forget(self, study_key: object) -> None:
        self._study_key = study_key
        self._intersection = IntersectionSearchSpace()
        self._follower: Follower | None = None
        self._noted: set[str] = set()

    def _shared_distributions(self, study: Study) -> dict[str, BaseDistribution]:
        if len(study.directions) > 1:
            raise ValueError("TobyqaSampler handles one objective, not several")
        trials = _trials(study)
        # Names can repeat, and every study in memory has the same id.
        key = study.study_name, trials[0].datetime_start if trials else None
        if key != self._study_key:
            self._forget(key)
        return self._intersection.calculate(study, use_cache=False)

    def _follow(
        self, study: Study, distributions: dict[str, BaseDistribution], asking: int | None = None
    ) -> Follower:
        trials = _trials(study)
        if self._follower is None or self._follower.distributions != distributions:
            space = NamedSpace({name: to_parameter(d) for name, d in distributions.items()})
            maximize = study.direction == StudyDirection.MAXIMIZE
            plan = Plan(space, self._rules, self._options, self._budget, self._seed, maximize)
            self._follower = Follower(plan, distributions, self._time, trials)
        self._follower.catch_up(trials, asking)
        return self._follower


def _trials(study: Study) -> list[FrozenTrial]:
    # As Optuna's own samplers do: under Hyperband, `get_trials` shows one bracket only.
    return study._get_trials(deepcopy=False)
