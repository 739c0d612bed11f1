"""A pruner for Optuna that compares a trial with what the earlier ones would report now."""

import math
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from optuna.pruners import PercentilePruner
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from tobyqa.optuna.follower import Follower
from tobyqa.optuna.sampler import TobyqaSampler
from tobyqa.optuna.times import TimeOf

DOUBT = 1.0  # standard errors of the drift that count in the running trial's favour
ROUNDING = 1e-9  # of a report: the correction must not break a tie
GROWTH = 1.2  # of the number of reports, from one correction to the next


class TobyqaPruner(PercentilePruner):
    """Optuna's percentile rule, by default the median, on reports that are corrected for drift.

    It works with any sampler.

    time: as in `TobyqaSampler`, whose own is the default. The rest is as in `PercentilePruner`.
    """

    def __init__(
        self,
        percentile: float = 50.0,
        n_startup_trials: int = 5,
        n_warmup_steps: int = 0,
        interval_steps: int = 1,
        *,
        n_min_trials: int = 1,
        time: TimeOf | None = None,
    ) -> None:
        super().__init__(
            percentile, n_startup_trials, n_warmup_steps, interval_steps, n_min_trials=n_min_trials
        )
        self._has_own_time, self._observer = time is not None, TobyqaSampler(time=time)
        self._latest: tuple[object, dict[int, float]] = None, {}

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        completed = study.get_trials(deepcopy=False, states=(TrialState.COMPLETE,))
        step = trial.last_step
        if step is None or len(completed) < self._n_startup_trials or step < self._n_warmup_steps:
            return False
        shifts = self._shifts(study, trial)
        reports = []
        for each in completed:
            if (report := each.intermediate_values.get(step)) is not None:
                shift = shifts.get(each.number, 0.0)
                shift *= abs(shift) > ROUNDING * abs(report)
                reports.append(_Reports({step: report + shift}))
        return super().prune(cast(Study, _View(study.direction, reports)), trial)

    def _shifts(self, study: Study, trial: FrozenTrial) -> dict[int, float]:
        """Worked out again only as the reports grow by a share, since there may be thousands."""
        steps = [step for step in trial.intermediate_values if step >= self._n_warmup_steps]
        stage = int(math.log(len(steps), GROWTH))
        key = study.study_name, trial.number, trial.datetime_start, stage
        if (latest := self._latest)[0] != key:
            sampler = study.sampler
            if self._has_own_time or not isinstance(sampler, TobyqaSampler):
                sampler = self._observer
            with sampler.following(study) as follower:
                self._latest = latest = key, _shifts(follower, trial, min(steps), max(steps))
        return latest[1]


@dataclass(frozen=True)
class _Reports:
    intermediate_values: dict[int, float]


@dataclass(frozen=True)
class _View:
    """All that the percentile rule reads of a study."""

    direction: StudyDirection
    completed: list[_Reports]

    def get_trials(self, **_: Any) -> list[_Reports]:
        return self.completed


def _shifts(follower: Follower, trial: FrozenTrial, first: int, step: int) -> dict[int, float]:
    """For each finished trial, how much more it would report at this step if it ran now."""
    if follower.reports is None:
        return {}
    times = np.array([follower.times.elapsed(t) for t in (*follower.finished.values(), trial)])
    levels, error = follower.reports.levels(first, step, times)
    doubt = DOUBT * np.nan_to_num(error, posinf=0.0) * np.abs(times[-1] - times)
    shifts = levels[-1] - levels + (-doubt if follower.maximize else doubt)
    return dict(zip(follower.finished, shifts[:-1].tolist(), strict=True))
