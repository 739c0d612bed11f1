"""SMAC3's facade for hyperparameters, a random forest that is told the conditions."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ConfigSpace
import smac

from benchmarks.spaces.axes import Axis, Observe, Params, configure


def search(axes: Sequence[Axis], budget: int, seed: int, observe: Observe) -> Params:
    space = ConfigSpace.ConfigurationSpace(seed=seed)
    space.add([_hyperparameter(axis) for axis in axes])
    for axis in axes:
        if axis.parent:
            space.add(ConfigSpace.InCondition(space[axis.name], space[axis.parent], [*axis.when]))

    def params_of(config: Any) -> Params:
        return configure(
            axes, lambda a: a.levels[config[a.name]] if a.kind == "ordered" else config[a.name]
        )

    with tempfile.TemporaryDirectory() as folder:
        # Called deterministic, it spends no trials on repeats, as the other rivals do not.
        scenario = smac.Scenario(
            space, deterministic=True, n_trials=budget, seed=seed, output_directory=Path(folder)
        )
        facade = smac.HyperparameterOptimizationFacade(scenario, None, logging_level=False)
        for _ in range(budget):
            trial = facade.ask()
            loss = observe(params_of(trial.config))[0]
            facade.tell(trial, smac.runhistory.TrialValue(loss), save=False)
        history = facade.runhistory
        return params_of(min(history.get_configs(), key=history.get_cost))


def _hyperparameter(axis: Axis) -> Any:
    if axis.kind == "choice":
        return ConfigSpace.Categorical(axis.name, axis.levels)
    if axis.kind == "ordered":
        return ConfigSpace.Integer(axis.name, (0, len(axis.levels) - 1))
    return ConfigSpace.Float(axis.name, (axis.levels[0], axis.levels[-1]), log=axis.log)
