"""Feeds each method its recorded losses, and compares what it proposes with the record."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optverify.errors import InputError
from optverify.stats.replay import Replayed, sample_repeats
from optverify.studies.stage2.plan import Run, TaskPlan
from optverify.studies.stage2.search import cells, search
from optverify.studies.stage2.study import Stage2
from optverify.tasks.base import Params, Task
from tobyqa.space import NamedSpace

TOLERANCE = 0.01  # of the spread of a parameter's recorded values, or of the losses
SLOW = ("gp-bo", "gp-time", "optuna-gp")  # these are stopped two trials after their random ones


class EndedError(Exception):
    """Stops a search, with whether it had repeated until then."""


class Recorded(Task):
    """The task as a method met it."""

    def __init__(self, task: Task, trials: pd.DataFrame, spread: pd.Series, length: int) -> None:
        self.task, self.rows, self.spread = task, trials.to_dict("records"), spread
        self.space, self.length = task.space, min(length, len(trials))
        for name in ("trial_count", "start_point", "search_seed"):
            setattr(self, name, getattr(task, name))

    def time(self, trial: int) -> float:
        return float(self.rows[trial]["time"])

    def observe(self, params: Params, trial: int) -> float:
        row = self.rows[trial]
        for name, value in cells(self.task, params, ()).items():
            if not _close(value, row.get(name), self.spread.get(name, 0.0)):
                raise EndedError(False)
        if trial + 1 == self.length:
            raise EndedError(True)
        return float(row["loss"])

    def score(self, params: Params) -> float:
        raise EndedError(False)  # the search is shorter than the recorded one


def replay(study: Stage2) -> Replayed:
    config = study.settings
    trials = study.table("trials" if study.on_images else "first_trials")
    trials = trials[trials.scenario == config.primary]
    numbers = trials.select_dtypes("number")
    spread, runs = numbers.max() - numbers.min(), dict(iter(trials.groupby(["method", "seed"])))

    def new_task(seed: int, with_data: bool = False) -> Task:
        plan = study.task_plan() if with_data or not study.on_images else TaskPlan.of(config)
        return plan.new_task(int(seed), config.primary, study.cache)

    def method_repeats(method: str, seed: int) -> bool:
        run = Run.of(config, config.primary, method)
        length = run.settings.get("initial", 10) + 2 if method in SLOW else len(trials)
        task = Recorded(new_task(seed), runs[method, seed], spread, length)
        try:
            search(run.new_method, task, run.cube(task))
        except EndedError as end:
            return bool(end.args[0])
        return False

    def task_repeats(seed: int) -> bool:
        task, rows = new_task(seed, with_data=True), runs[trials.method.iloc[0], seed]
        for row in rows.iloc[[0, -1]].to_dict("records"):
            params = NamedSpace(task.space).accept({name: row[name] for name in task.space})
            seen = task.observe(params, row["trial"])
            if not _close(
                seen["loss"] if isinstance(seen, dict) else seen, row["loss"], spread.loss
            ):
                return False
        return True

    seeds = trials.groupby("method", sort=False).seed.unique()
    found = {m: _judged(m, theirs, partial(method_repeats, m)) for m, theirs in seeds.items()}
    at_hand = study.is_at_hand and all(Path(file).exists() for file in study.replay_inputs())
    return found | {"the task": _judged("task", seeds.iloc[0], task_repeats) if at_hand else None}


def _judged(part: str, seeds: Sequence[int], repeats: Callable[[int], bool]) -> bool | None:
    try:
        return sample_repeats(part, seeds, repeats)
    except (ImportError, InputError):  # its library, or a user's class, is not here
        return None
    except (KeyError, TypeError, ValueError):  # today's code does not take what was recorded
        return False


def _close(ours: Any, recorded: Any, spread: float) -> bool:
    if pd.isna(ours) or pd.isna(recorded):
        return bool(pd.isna(ours) and pd.isna(recorded))
    if isinstance(ours, float):
        return bool(np.isclose(ours, recorded, rtol=1e-6, atol=TOLERANCE * spread))
    return bool(ours == recorded or str(ours) == str(recorded))
