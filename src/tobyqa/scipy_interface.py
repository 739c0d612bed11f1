"""`minimize`, and the same as a method for `scipy.optimize.minimize`."""

import inspect
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.optimizer import Optimizer
from tobyqa.rules.base import Rules
from tobyqa.rules.registry import rules_class
from tobyqa.vector_space import VectorSpace

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

SPENT, CONVERGED, ALL_FAILED, STOPPED = 0, 1, 2, 99  # SciPy's own methods give 99 for a callback
MESSAGES = {
    SPENT: "The budget is spent.",
    CONVERGED: "More evaluations would not help.",
    ALL_FAILED: "Every evaluation failed, so there is no answer; x is x0.",
    STOPPED: "The callback raised StopIteration.",
}


def minimize(
    fun: Callable[..., Any],
    x0: Any,
    bounds: Any = None,
    budget: int = 300,
    seed: int | None = 0,
    *,
    args: Any = (),
    scale: Any = None,
    callback: Callable[..., Any] | None = None,
    catch: bool = True,
    rules: str | type[Rules] = "adaptive",
    **options: Any,
) -> "OptimizeResult":
    """Minimise `fun(x, *args)`, whose values may be noisy and drift from call to call.

    bounds: (low, high) pairs, with None for no bound, or a SciPy `Bounds`.
    budget: the most calls of `fun`.
    scale: the length of the first moves along coordinates that lack a bound.
    callback: as in SciPy; it gets the answer so far after each call, and may raise StopIteration.
    catch: as in `Optimizer.run`.
    options: `journal`, `progress` and `maximize` as in `Optimizer`, and those of the rules.

    In the result, `fun` is the value expected at `x` at the time of the last call, `drift` and
    `drift_error` are per call, and `summary` holds every trial.
    """
    start = np.atleast_1d(np.array(x0, dtype=float))
    if start.ndim != 1 or not start.size:
        raise ValueError(f"x0 must be a vector of one or more numbers, not of shape {start.shape}")
    if "start" in options:
        raise TypeError("minimize takes its start as x0")
    if scale is None:
        scale = rules_class(rules).default_scale(start)
    args = args if isinstance(args, tuple) else (args,)
    space = VectorSpace(start, bounds, scale)
    status = SPENT

    def should_stop() -> bool:
        nonlocal status
        status = CONVERGED if optimizer.rules.converged else SPENT
        try:
            if callback and optimizer.has_value:
                _call_back(callback, _result(optimizer, start))
        except StopIteration:
            status = STOPPED
        return status != SPENT

    with Optimizer(space, budget, seed, rules=rules, **options) as optimizer:
        if optimizer.evaluated and not optimizer.pending and optimizer.rules.converged:
            status = CONVERGED  # in an earlier session of the journal
        else:
            # Without a journal there is no budget to keep, and the status tells of failures.
            fatal = OSError if options.get("journal") is None else Exception
            optimizer.run(
                lambda p: fun(p["x"].copy(), *args), catch=catch, fatal=fatal, after=should_stop
            )
    status = status if optimizer.has_value else ALL_FAILED
    result = _result(optimizer, start)
    result.update(status=status, success=status in (SPENT, CONVERGED), message=MESSAGES[status])
    return result


def scipy_method(
    fun: Callable[..., Any],
    x0: Any,
    *,
    constraints: Any = (),
    maxfev: int | None = None,
    maxiter: int | None = None,
    disp: bool = False,
    **options: Any,
) -> "OptimizeResult":
    """For `scipy.optimize.minimize(method=...)`. Its `options` are the keywords of `minimize`.

    `maxfev` and `maxiter` are other names for `budget`, and `disp` for `progress`.
    """
    if constraints:
        raise ValueError("tobyqa handles bounds but no other constraints")
    unused = [k for k in ("jac", "hess", "hessp", "tol") if options.pop(k, None) is not None]
    if unused:
        warnings.warn(f"tobyqa does not use {', '.join(unused)}", RuntimeWarning, stacklevel=3)
    if limits := [limit for limit in (options.get("budget"), maxfev, maxiter) if limit is not None]:
        options["budget"] = min(limits)
    return minimize(fun, x0, **{"progress": disp, **options})


def _result(optimizer: Optimizer, start: Array) -> "OptimizeResult":
    from scipy.optimize import OptimizeResult  # importing it doubles the time of `import tobyqa`

    calls = optimizer.evaluated
    result = OptimizeResult(
        x=start, fun=np.nan, drift=np.nan, drift_error=np.inf, nfev=calls, nit=calls
    )
    if optimizer.has_value:
        summary = optimizer.summary()
        result.update(x=summary.params["x"].copy(), fun=summary.value)
        vars(result)["summary"] = summary  # no key, so that printing the result stays short
        result.update(drift=summary.drift, drift_error=summary.drift_error)
    return result


def _call_back(callback: Callable[..., Any], result: "OptimizeResult") -> None:
    try:
        names = set(inspect.signature(callback).parameters)
    except ValueError:  # some built-ins, such as `print`, have no signature
        names = set()
    if names == {"intermediate_result"}:
        callback(intermediate_result=result)
    else:
        callback(result.x)
