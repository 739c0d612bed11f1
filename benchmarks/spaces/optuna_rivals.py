"""Optuna's samplers as people use them: the answer is the study's best feasible trial."""

import warnings
from collections.abc import Sequence
from typing import Any

import optuna

from benchmarks.spaces.axes import Axis, Observe, Params, configure


def suggest(trial: optuna.trial.BaseTrial, axis: Axis) -> Any:
    if axis.kind == "choice":
        return trial.suggest_categorical(axis.name, axis.levels)
    if axis.kind == "ordered":  # by index, so that the sampler knows the order
        return axis.levels[trial.suggest_int(axis.name, 0, len(axis.levels) - 1)]
    return trial.suggest_float(axis.name, axis.levels[0], axis.levels[-1], log=axis.log)


def params_of(axes: Sequence[Axis], trial: optuna.trial.BaseTrial) -> Params:
    return configure(axes, lambda axis: suggest(trial, axis))


def optimize(
    sampler: Any, axes: Sequence[Axis], budget: int, observe: Observe, flat: bool = False
) -> optuna.Study:
    """`flat` suggests inactive parameters too: the GP draws conditional ones at random."""

    def objective(trial: optuna.Trial) -> float:
        for axis in axes if flat else ():
            suggest(trial, axis)
        loss, constraints = observe(params_of(axes, trial))
        for name, value in constraints.items():
            trial.set_constraint(name, value)
        return loss

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, n_trials=budget)
    return study


def search(
    axes: Sequence[Axis],
    budget: int,
    seed: int,
    observe: Observe,
    sampler: str,
    flat: bool = False,
    **options: Any,
) -> Params:
    with warnings.catch_warnings(action="ignore"):  # some options are marked experimental
        made = getattr(optuna.samplers, sampler)(seed=seed, **options)
    trials = optimize(made, axes, budget, observe, flat).trials
    best = min(trials, key=lambda trial: (max([0, *trial.constraints.values()]), trial.value))
    return params_of(axes, optuna.trial.FixedTrial(best.params))
