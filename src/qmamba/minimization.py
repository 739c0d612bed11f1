"""Minimising your own function with a trained controller."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import Bounds, OptimizeResult

from qmamba.actions import SHADE_DECISIONS, USUAL_GENERATIONS, choices
from qmamba.arguments import check_counts
from qmamba.box import Box
from qmamba.default import default_controller
from qmamba.evolution.algorithms import design
from qmamba.evolution.shade import DEFAULT_BUDGET
from qmamba.polish import descend, reserve
from qmamba.problems import Problem
from qmamba.rollout import MAX_GENERATIONS, CanAct, actor_for, new_episode

_SCIPYS_NAMES = ("intermediate_result", "convergence")  # of a callback's parameters


class _Stop(Exception):
    """Ends the evolution between two generations."""


def minimize(
    fun: Callable[..., Any],
    bounds: ArrayLike | Bounds,
    controller: CanAct | None = None,
    *,
    args: Any = (),
    x0: ArrayLike | None = None,
    maxfev: int | None = None,
    generations: int | None = None,
    callback: Callable[..., Any] | None = None,
    polish: bool | None = None,
    seed: int | np.random.Generator | None = 0,
    vectorized: bool = False,
) -> OptimizeResult:
    """Minimises `fun(x, *args)` inside `bounds`, a (low, high) pair per variable.

    >>> minimize(lambda x: ((x - 1) ** 2).sum(), [(-3, 4)] * 10, maxfev=5000).x.round(6)
    array([1., 1., 1., 1., 1., 1., 1., 1., 1., 1.])

    `fun` is evaluated at most `maxfev` times, 20,000 by default, and first at `x0` if that is
    given. With `vectorized`, it takes an (n, d) array and returns n values. A value that is NaN,
    infinite or masked counts as the worst. `polish` ends with L-BFGS-B, within `maxfev`.

    `callback` is called after each generation, in any of SciPy's forms: `(intermediate_result)`,
    `(xk)` or `(xk, convergence)`. It ends the run by returning True or raising StopIteration.

    A controller of one of the paper's algorithms that is given no `maxfev` runs for `generations`,
    50 by default, and polishes only if asked to.

    Beside SciPy's fields the result has `history`, the best value at the start, after each
    generation and after the polish, and `actions`, the bins of each of the controller's decisions.
    """
    controller = default_controller() if controller is None else controller
    if not hasattr(controller, "actor"):
        raise TypeError(
            f"controller must come from qmamba.train or qmamba.load, not {controller!r:.80}; "
            "`args` and `x0` go by keyword"
        )
    box, seed, algorithm = Box(bounds, x0), _whole_seed(seed), controller.algorithm
    report = None if callback is None else _adapted(callback)
    args = args if isinstance(args, tuple) else (args,)
    if generations is not None:
        check_counts(1, generations=generations)
    if maxfev is None and algorithm == "shade":
        maxfev = DEFAULT_BUDGET
    elif maxfev is not None:
        maxfev = int(maxfev) if isinstance(maxfev, float) and maxfev % 1 == 0 else maxfev  # 2e4
        check_counts(1, maxfev=maxfev)
    if box.is_a_point:
        maxfev = 1
    polishes = maxfev is not None if polish is None else polish
    kept = reserve(maxfev or DEFAULT_BUDGET, box.dimension) if polishes else 0
    budget = maxfev and maxfev - kept
    decisions = _decisions(algorithm, budget, generations)

    def costs(points: NDArray[np.float64]) -> Any:
        placed = box.placed(points)
        return fun(placed, *args) if vectorized else (fun(x, *args) for x in placed)

    problem = Problem("fun", box.dimension, costs, budget=budget)
    episode = new_episode(algorithm, problem, seed, decisions, start=box.start)
    progress, actor = episode.progress, actor_for(controller, [seed], decisions)
    history, stopped = [progress.best_cost], False
    actions: list[NDArray[np.int64]] = []

    def so_far() -> OptimizeResult:
        x = box.placed(progress.best_point)
        return OptimizeResult(
            x=x, fun=progress.best_cost, nfev=progress.evaluations, nit=len(history) - 1
        )

    def each_generation() -> None:
        nonlocal stopped
        history.append(progress.best_cost)
        if report is not None:
            share = progress.evaluations / maxfev if maxfev else len(actions) / decisions
            stopped = report(so_far(), share)
        if stopped or len(history) - 1 == generations:
            raise _Stop

    reward = 0.0
    with suppress(_Stop):
        while len(actions) < decisions and progress.left:
            state, rewards = np.array([episode.state()], np.float32), np.array([reward], np.float32)
            actions.append(actor(state, rewards)[0])
            reward = episode.step(actions[-1].tolist(), each_generation)
    result, found = so_far(), progress.best_cost < np.inf
    if kept and found and not stopped:
        progress.budget = maxfev or progress.evaluations + kept
        descend(progress)
        result.update(so_far())
        history.append(progress.best_cost)

    result.success, result.message = found and not stopped, "The run went to its end."
    if not result.success:
        result.message = (
            "The callback stopped it." if found else "No evaluation gave a finite value."
        )
    result.history = np.array(history)
    result.actions = np.array(actions, np.uint8).reshape(-1, len(choices(algorithm)))
    return result


def _decisions(algorithm: str, budget: int | None, generations: int | None) -> int:
    if algorithm == "shade":
        return SHADE_DECISIONS
    if budget is None:
        return generations or USUAL_GENERATIONS
    return min(design(algorithm).generations_for(budget), generations or MAX_GENERATIONS)


def _whole_seed(seed: int | np.random.Generator | None) -> int:
    if seed is None or isinstance(seed, np.random.Generator | np.random.RandomState):
        return int.from_bytes((seed or np.random.default_rng()).bytes(8))
    check_counts(0, seed=seed)
    return seed


def _adapted(callback: Callable[..., Any]) -> Callable[[OptimizeResult, float], bool]:
    """To a function of the result so far and the share of the run, that says whether to stop."""
    if not callable(callback):
        raise TypeError(f"callback must be a function, not {callback!r:.80}")
    names = []
    with suppress(ValueError):  # some built-in functions have no signature
        parameters = inspect.signature(callback).parameters.values()
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        names = [p.name for p in named if p.default is p.empty or p.name in _SCIPYS_NAMES]

    def report(result: OptimizeResult, share: float) -> bool:
        try:
            if names == ["intermediate_result"]:
                return bool(callback(intermediate_result=result))
            return bool(callback(result.x, share) if len(names) > 1 else callback(result.x))
        except StopIteration:
            return True

    return report
