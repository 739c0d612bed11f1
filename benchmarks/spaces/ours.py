"""Our optimizer with its defaults: told the space, or inferring it behind Optuna.

If nothing feasible was found, the nearest point is scored, as it is for the rivals.
"""

from collections.abc import Sequence
from typing import Any

import optuna

import tobyqa
from benchmarks.spaces.axes import Axis, Observe, Params
from benchmarks.spaces.optuna_rivals import optimize, params_of
from tobyqa.optuna import TobyqaSampler


def search(
    axes: Sequence[Axis], budget: int, seed: int, observe: Observe, through_optuna: bool = False
) -> Params:
    if through_optuna:
        sampler = TobyqaSampler(seed, budget)
        answer = sampler.summary(optimize(sampler, axes, budget, observe)).params
        return params_of(axes, optuna.trial.FixedTrial(answer))
    optimizer = tobyqa.Optimizer({axis.name: _parameter(axis) for axis in axes}, budget, seed)
    while optimizer.remaining:
        trial = optimizer.ask()
        loss, constraints = observe(trial.params)
        optimizer.tell(trial, loss, constraints=constraints)
    return optimizer.summary().params


def _parameter(axis: Axis) -> Any:
    when = {axis.parent: list(axis.when)} if axis.parent else None
    if axis.kind == "real":
        return tobyqa.Float(axis.levels[0], axis.levels[-1], log=axis.log, when=when)
    return (tobyqa.Choice if axis.kind == "choice" else tobyqa.Ordered)(axis.levels, when=when)
