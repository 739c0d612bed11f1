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

SPENT, CONVERGED, ALL_FAILED, INFEASIBLE = range(4)
STOPPED = 99  # as SciPy's own methods give for a callback
BUDGET_NAMES = ("budget", "maxfev", "maxfun", "maxiter")
MESSAGES = {
    SPENT: "The budget is spent.",
    CONVERGED: "More evaluations would not help.",
    ALL_FAILED: "Every evaluation failed, so there is no answer; x is x0.",
    INFEASIBLE: "Nothing was found that meets the constraints; x comes nearest.",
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
    patience: int | None = None,
    rules: str | type[Rules] = "adaptive",
    **options: Any,
) -> "OptimizeResult":
    """Minimise `fun(x, *args)`, whose values may be noisy and drift from call to call.

    bounds: (low, high) pairs, with None for no bound, or a SciPy `Bounds`.
    budget: the most calls of `fun`.
    scale: the length of the first moves along coordinates that lack a bound.
    callback: as in SciPy; it gets the answer so far after each call, and may raise StopIteration.
    catch, patience: as in `Optimizer.run`.
    options: `journal`, `progress` and `maximize` as in `Optimizer`, and those of the rules.

    In the result, `fun` is the value expected at `x` at the time of the last call, and
    `fun_error` its standard error. `drift` and `drift_error` are per call, and `summary` holds
    every trial.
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
                lambda p: fun(p["x"].copy(), *args),
                catch=catch,
                patience=patience,
                fatal=fatal,
                after=should_stop,
            )
    result = _result(optimizer, start)
    if not optimizer.has_value:
        status = ALL_FAILED
    elif not result.summary.feasible:
        status = INFEASIBLE
    result.update(status=status, success=status in (SPENT, CONVERGED), message=MESSAGES[status])
    return result


def scipy_method(
    fun: Callable[..., Any],
    x0: Any = None,
    args: Any = (),
    *,
    constraints: Any = (),
    disp: Any = False,
    **options: Any,
) -> "OptimizeResult":
    """For the `method` of `scipy.optimize.minimize` and `minimize_scalar`.

    Its `options` are the keywords of `minimize`; as SciPy requires, any other is only warned of.
    `maxfev`, `maxfun` and `maxiter` are other names for `budget`, and `disp` for `progress`.
    """
    if constraints:
        raise ValueError("tobyqa handles bounds but no other constraints that SciPy can pass")
    limits = [options.pop(name, None) for name in BUDGET_NAMES]
    if limits := [limit for limit in limits if limit not in (None, np.inf)]:
        options["budget"] = min(limits)
    bracket = options.pop("bracket", None) if x0 is None else None
    unknown = {name: options.pop(name) for name in list(options) if not _is_used(name, options)}
    if unused := [name for name, value in unknown.items() if value is not None]:
        warnings.warn(f"tobyqa does not use {', '.join(unused)}", RuntimeWarning, stacklevel=3)
    options = {"args": args, "progress": bool(disp), **options}
    if x0 is None:
        return _minimize_scalar(fun, bracket, **options)
    return minimize(fun, x0, **options)


def _is_used(name: str, options: dict[str, Any]) -> bool:
    if any(name in inspect.signature(taker).parameters for taker in (minimize, Optimizer)):
        return True
    if name in ("jac", "hess", "hessp", "tol"):  # SciPy's own, even if the rules take any keyword
        return False
    try:
        rules_class(options.get("rules", "adaptive"), [name])
    except TypeError:
        return False
    return True


def _minimize_scalar(
    fun: Callable[..., Any], bracket: Any, bounds: Any = None, **options: Any
) -> "OptimizeResult":
    """It starts in the middle of the bounds, or else of the bracket, which need not hold x."""
    ends = next(each for each in (bounds, bracket, (0.0, 1.0)) if each is not None)
    options = {"scale": np.ptp(ends) / 2 if bounds is None else None, **options}
    box = None if bounds is None else [bounds]
    return minimize(lambda x, *args: fun(x[0], *args), np.median(ends), box, **options)


def _result(optimizer: Optimizer, start: Array) -> "OptimizeResult":
    from scipy.optimize import OptimizeResult  # importing it doubles the time of `import tobyqa`

    calls = optimizer.evaluated
    result = OptimizeResult(x=start, fun=np.nan, fun_error=np.inf, drift=np.nan, drift_error=np.inf)
    result.update(nfev=calls, nit=calls)
    if optimizer.has_value:
        summary = optimizer.summary()
        result.update(x=summary.params["x"].copy(), fun=summary.value)
        vars(result)["summary"] = summary  # no key, so that printing the result stays short
        result.update(fun_error=summary.value_error)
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
