"""One method's search on one task. The method proposes; the task does all the scoring."""

import math
import re
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from optverify.methods.base import Method
from optverify.methods.cube import Cube
from optverify.tasks.base import RESERVED, Params, Row, Task
from tobyqa.arrays import Array

HINDSIGHT_MOMENTS = 8


def measured(task: Task, method: Method, cube: Cube, params: Params, trial: int) -> Row:
    """A trial's columns, on the data that the method's view allows."""
    spread = np.linspace(0, task.trial_count() - 1, HINDSIGHT_MOMENTS).round().astype(int).tolist()
    moments = {"present": [trial], "first": [0], "all": spread}[method.view]
    rows = [named(task.observe(params, moment), "loss") for moment in moments]
    row = rows[-1] | {"loss": sum(each["loss"] for each in rows) / len(rows)}
    if method.takes_control:
        centre = cube.params(np.full(len(method.start), 0.5))
        row["control"] = named(task.observe(centre, trial), "loss")["loss"]
    return row


def search(
    make_method: Callable[[Cube, Array, int, int], Method],
    task: Task,
    cube: Cube,
    checkpoints: Collection[int] = (),
    follow: bool = False,
    measure: Callable[[Task, Method, Cube, Params, int], Row] = measured,
) -> dict[str, list[Row]]:
    """Rows of `trials`, of `budgets` with the whole budget last, and of the task's own tables.

    With `follow`, each trial names the one that is the answer so far, which can double the cost.
    """
    start, count = task.start_point()[cube.axes], task.trial_count()
    method = make_method(cube, start.copy(), count, task.search_seed())
    points = np.empty((count, len(start)))
    trials, answers = [], {}
    for trial in range(count):
        now = task.time(trial)
        began = time.thread_time()
        points[trial] = point = np.array(method.ask(now), dtype=float)
        thinking = time.thread_time() - began
        if not ((point >= 0) & (point <= 1)).all():
            raise ValueError(f"{type(method).__name__} asked for {point}, outside the unit cube")

        params = cube.params(point)
        observed = measure(task, method, cube, params, trial)
        method.control = observed.get("control", math.nan)
        failed = not math.isfinite(observed["loss"])
        observed |= {"loss": math.nan if failed else observed["loss"], "failed": failed}
        began = time.thread_time()
        method.tell(point, now, observed["loss"])
        thinking += time.thread_time() - began

        row = {"trial": trial, "time": now, **cells(task, params, observed), **observed}
        if follow or trial + 1 in (*checkpoints, count):
            answer = start if np.isnan(method.losses).all() else np.array(method.recommend())
        if trial + 1 in (*checkpoints, count):
            answers[trial + 1] = cube.params(answer)
        if follow:
            same = np.flatnonzero(np.abs(points[: trial + 1] - answer).max(axis=1) < 1e-9)
            row["incumbent"] = int(same[0]) if same.size else None
        trials.append(row | {"optimizer_seconds": thinking})
    budgets = []
    for budget, params in answers.items():
        scores = named(task.score(params), "score")
        budgets.append({"budget": budget, "scores": scores, "params": cells(task, params, scores)})
    if (unit := task.independent_unit()) is not None:
        budgets = [{"unit": str(unit)} | row for row in budgets]
    return {"trials": trials, "budgets": budgets, **task.side_tables()}


def cells(task: Task, params: Params, beside: Collection[str]) -> Row:
    """A column for each parameter, blank where it is inactive."""
    shown, taken = task.as_evaluated(params), {*RESERVED, "loss", "score", *beside}
    return {"param_" * (name in taken) + name: _cell(shown.get(name)) for name in task.space}


def _cell(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, int | float | str):
        return value
    return getattr(value, "__name__", None) or re.sub(r" at 0x[0-9a-f]+", "", repr(value))


def named(values: float | Mapping[str, Any], usual: str) -> Row:
    return dict(values) if isinstance(values, Mapping) else {usual: values}
