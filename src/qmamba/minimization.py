"""Minimising your own function with a trained controller."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import Bounds, OptimizeResult

from qmamba.arguments import check_counts
from qmamba.controller import Controller
from qmamba.problems import BOUND, Problem
from qmamba.rollout import Episodes, actor_for


def minimize(
    fun: Callable[[NDArray[np.float64]], Any],
    bounds: ArrayLike | Bounds,
    controller: Controller,
    *,
    generations: int = 50,
    seed: int = 0,
    vectorized: bool = False,
) -> OptimizeResult:
    """Runs the controller's algorithm on `fun` inside `bounds`, a (low, high) pair per variable.

    With `vectorized`, `fun` takes an (n, d) array and returns n values. A value that is NaN,
    infinite or masked counts as the worst.

    Beside SciPy's fields the result has `history`, the best value at the start and after each
    generation, and `actions`, the bins that the controller chose.
    """
    if not isinstance(controller, Controller):
        raise TypeError(
            f"controller must come from qmamba.train or qmamba.load, not {controller!r}"
        )
    check_counts(0, seed=seed)
    check_counts(1, generations=generations)
    low, high = _box(bounds)

    def placed(points: NDArray[np.float64]) -> NDArray[np.float64]:
        share = (points + BOUND) / (2 * BOUND)
        return np.clip(low * (1 - share) + high * share, low, high)

    def costs(points: NDArray[np.float64]) -> Any:
        return fun(placed(points)) if vectorized else map(fun, placed(points))

    problem = Problem("fun", len(low), costs)
    episodes = Episodes(controller.algorithm, [problem], [seed], generations)
    # Only the actor, since `fun` may need gradients of its own.
    actor = torch.inference_mode()(actor_for(controller, [seed], generations))
    run = episodes.run(actor)
    success = bool(np.isfinite(episodes.best_costs[0]))
    return OptimizeResult(
        x=placed(episodes.best_points[0]),
        fun=episodes.best_costs[0],
        nfev=episodes.evaluations[0],
        nit=generations,
        success=success,
        message="All generations were run." if success else "No evaluation gave a finite value.",
        history=run.errors[0],
        actions=run.actions[0],
    )


def _box(bounds: ArrayLike | Bounds) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    if isinstance(bounds, Bounds):
        bounds = np.column_stack([bounds.lb, bounds.ub])
    pairs = np.asarray(bounds, dtype=float)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(f"bounds must hold a (low, high) pair per variable, not {bounds!r:.80}")
    for number, (low, high) in enumerate(pairs.tolist()):
        if not -np.inf < low <= high < np.inf:
            raise ValueError(f"bounds[{number}] must be finite with low ≤ high, not {low, high}")
    return pairs[:, 0], pairs[:, 1]
