"""Feeds each method its recorded losses, and compares what it proposes with the record."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optverify.errors import InputError
from optverify.methods.base import Method
from optverify.methods.cube import Cube
from optverify.stats.replay import Replayed, sample_repeats
from optverify.studies.stage2.plan import Run, TaskPlan
from optverify.studies.stage2.search import cells, measured, search
from optverify.studies.stage2.study import Stage2
from optverify.tasks.base import Params, Row, Task

# Of the range of a column's recorded values. Rounding moves a proposal by up to 3e-5, and the loss
# of a training by up to 3e-3.
TOLERANCE, LOSS_TOLERANCE = 2e-4, 4e-3
# These are stopped two trials after their random ones. Near ties send one run in four astray.
SLOW = ("gp-bo", "gp-time", "optuna-gp", "frozen", "hindsight", "botorch-time")


class EndedError(Exception):
    """Stops a search, with whether it had repeated until then."""


class Recorded(Task):
    """The task as a method met it. `rows` are its trials and its answer, or the first of them."""

    def __init__(self, task: Task, rows: list[Row], tolerances: pd.Series, observed: range) -> None:
        """At the trials in `observed`, the task's own loss is compared too."""
        self.task, self.rows, self.tolerances, self.observed = task, rows, tolerances, observed
        self.space = task.space
        for name in ("trial_count", "start_point", "search_seed", "time"):
            setattr(self, name, getattr(task, name))

    def measured(self, _: Task, method: Method, cube: Cube, params: Params, trial: int) -> Row:
        found = cells(self.task, params, ())
        if trial in self.observed:
            loss = measured(self, method, cube, params, trial)["loss"]
            found["loss"] = loss if np.isfinite(loss) else None
        self._compare(found, trial)
        return {name: float(self.rows[trial].get(name, np.nan)) for name in ("loss", "control")}

    def observe(self, params: Params, trial: int) -> float | Mapping[str, Any]:
        return self.task.observe(params, trial)

    def score(self, params: Params) -> float:
        self._compare(cells(self.task, params, ()), self.trial_count())
        raise EndedError(False)  # the recorded search was longer

    def _compare(self, found: Row, place: int) -> None:
        row = self.rows[place]
        same = all(
            _close(v, row.get(name), self.tolerances.get(name, 0)) for name, v in found.items()
        )
        if not same or place + 1 == len(self.rows):
            raise EndedError(same)


def replay(study: Stage2) -> Replayed:
    config = study.settings
    tables = map(study.table, ("trials" if study.on_images else "first_trials", "scores"))
    trials, answers = (table[table.scenario == config.primary] for table in tables)
    numbers = trials.select_dtypes("number")
    tolerances = TOLERANCE * (numbers.max() - numbers.min())
    tolerances["loss"] *= LOSS_TOLERANCE / TOLERANCE
    runs = dict(iter(pd.concat([trials, answers]).groupby(["method", "seed"])))

    def repeats(method: str, seed: int, observed: range = range(0)) -> bool:
        run, rows = Run.of(config, config.primary, method), runs[method, seed].to_dict("records")
        rows = rows[: run.settings.get("initial", 10) + 2] if method in SLOW else rows
        plan = study.task_plan() if observed or not study.on_images else TaskPlan.of(config)
        task = plan.new_task(int(seed), config.primary, study.cache)
        recorded = Recorded(task, rows, tolerances, observed)
        try:
            search(run.new_method, recorded, run.cube(task), measure=recorded.measured)
        except EndedError as end:
            return bool(end.args[0])
        return False

    seeds = trials.groupby("method", sort=False).seed.unique()
    found = {
        method: _judged(method, seeds[method], partial(repeats, method)) for method in seeds.index
    }
    # The task is tried on the points of a method that repeats, best of one that ignores the losses.
    guide = min(filter(found.get, found), key=lambda method: method != "random", default=None)
    if not (guide and study.is_at_hand and all(map(Path.exists, map(Path, study.replay_inputs())))):
        return found | {"the task": None}
    observed = range(0, config.trials, max(config.trials - 1, 1) if study.on_images else 1)
    return found | {
        "the task": _judged(guide, seeds[guide], partial(repeats, guide, observed=observed))
    }


def _judged(part: str, seeds: Sequence[int], repeats: Callable[[int], bool]) -> bool | None:
    try:
        return sample_repeats(part, seeds, repeats, needed=2 if part in SLOW else 3)
    except (ImportError, InputError):  # its library, or a user's class, is not here
        return None
    except (KeyError, TypeError, ValueError):  # today's code does not take what was recorded
        return False


def _close(ours: Any, recorded: Any, tolerance: float) -> bool:
    if pd.isna(ours) or pd.isna(recorded):
        return bool(pd.isna(ours) and pd.isna(recorded))
    if isinstance(ours, float):
        return bool(np.isclose(ours, recorded, rtol=1e-6, atol=tolerance))
    return bool(ours == recorded or str(ours) == str(recorded))
