"""A pruner for Optuna that compares a trial with what the earlier ones would report now."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from optuna.pruners import PercentilePruner
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from tobyqa.optuna.follower import Follower
from tobyqa.optuna.reports import regress
from tobyqa.optuna.sampler import TobyqaSampler
from tobyqa.optuna.times import TimeOf

DOUBT = 1.0  # standard errors of the drift that count in the running trial's favour
SHARE_SPREAD = 0.5  # how much the drift of a report may differ from that of the final value


class TobyqaPruner(PercentilePruner):
    """Optuna's percentile rule, by default the median, on reports that are corrected for drift.

    It works with any sampler, and shares the model of a `TobyqaSampler`.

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

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        completed = study.get_trials(deepcopy=False, states=(TrialState.COMPLETE,))
        step = trial.last_step
        if step is None or len(completed) < self._n_startup_trials or step < self._n_warmup_steps:
            return False
        sampler = study.sampler
        if self._has_own_time or not isinstance(sampler, TobyqaSampler):
            sampler = self._observer
        with sampler.following(study) as follower:
            shifts = _shifts(follower, trial, step)
        reports = [
            _Reports({step: each.intermediate_values[step] + shifts.get(each.number, 0.0)})
            for each in completed
            if step in each.intermediate_values
        ]
        return super().prune(cast(Study, _View(study.direction, reports)), trial)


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


def _shifts(follower: Follower, trial: FrozenTrial, step: int) -> dict[int, float]:
    """For each finished trial, how much more it would report at this step if it ran now."""
    search = follower.search
    if search is None or not search.has_value:
        return {}
    summary, numbers = search.summary(), [each.number for each in search.finished]
    times = np.array([follower.times.elapsed(follower.finished[number]) for number in numbers])
    now = follower.times.elapsed(trial)
    drifted = summary.drift * (now - times.max()) - summary.offsets

    # Early reports may feel more of the drift than final values do, or less.
    curves, reports, finals = follower.curves.near(trial.number, step, search.sign)
    share, by_number = 1.0, dict(zip(numbers, drifted.tolist(), strict=True))
    if len(curves) > 2 and reports.std() > 0:
        theirs = np.array([by_number[curve.number] for curve in curves])
        inputs = np.column_stack([theirs, finals + theirs])
        scale = max(1.0, reports.std() / (finals.std() or np.inf))
        slopes = [SHARE_SPREAD * scale, scale]
        share -= regress(inputs, reports - finals, slopes, reports.std()).slopes[0]
    doubt = DOUBT * np.nan_to_num(summary.drift_error, posinf=0.0) * np.abs(now - times)
    return dict(zip(numbers, (share * drifted + search.sign * doubt).tolist(), strict=True))
