"""`minimize`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tobyqa.optimizer import Optimizer
from tobyqa.rules.base import Rules
from tobyqa.rules.registry import rules_class
from tobyqa.vector_space import VectorSpace


def minimize(
    fun: Callable[..., Any],
    x0: Any,
    bounds: Any = None,
    budget: int = 300,
    seed: int = 0,
    *,
    scale: Any = None,
    rules: str | type[Rules] = "adaptive",
    **options: Any,
) -> Any:
    from scipy.optimize import OptimizeResult

    x0 = np.atleast_1d(np.array(x0, dtype=float))
    space = VectorSpace(
        x0, bounds, rules_class(rules).default_scale(x0) if scale is None else scale
    )
    optimizer = Optimizer(space, budget, seed, rules=rules, **options)
    for _ in range(budget):
        trial = optimizer.ask()
        if optimizer.rules.converged:
            break
        optimizer.tell(trial, fun(trial.params["x"].copy()))
    estimate = optimizer.estimate()
    x = optimizer.recommend()["x"]
    return OptimizeResult(x=x, fun=estimate.value, nfev=len(optimizer.trials), drift=estimate.drift)
