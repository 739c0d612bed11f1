import itertools
import math

import numpy as np
import pytest
import scipy.optimize

import tobyqa

TARGET = np.array([1.0, -2.0, 0.5])


def bowl(x, target=TARGET):
    return float(((x - target) ** 2) @ [1, 2, 3])


def drifting(rate):
    clock = itertools.count()
    return lambda x: bowl(x) + rate * next(clock)


def recorded(function):
    def wrapper(x):
        wrapper.calls.append(x.copy())
        return function(x)

    wrapper.calls = []
    return wrapper


def through_scipy(fun, x0=(0, 0, 0), options=None, **keywords):
    options = {"budget": 40, "rules": "trust-region"} | (options or {})
    return scipy.optimize.minimize(fun, x0, method=tobyqa.scipy_method, options=options, **keywords)


@pytest.mark.parametrize("rate", [0, 3])
def test_minimises_without_bounds(any_rules, rate):
    fun = recorded(drifting(rate))
    result = tobyqa.minimize(fun, [0.1, 0, 0], budget=90, rules=any_rules)
    assert isinstance(result, scipy.optimize.OptimizeResult) and result.success
    assert bowl(result.x) < 1e-2
    assert result.nfev == len(fun.calls) <= 90
    assert fun.calls[0].tolist() == [0.1, 0, 0]
    assert result.drift == pytest.approx(rate, abs=1e-2)
    assert result.fun == pytest.approx(rate * (result.nfev - 1), abs=0.1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("error")
def test_survives_a_hostile_objective(any_rules, seed):
    rng = np.random.default_rng(seed)

    def hostile(x):
        assert np.isfinite(x).all()
        fate = rng.integers(25)
        if fate == 4:
            raise RuntimeError("out of memory")
        value = [math.nan, math.inf, -math.inf, 1e40][fate] if fate < 4 else bowl(x)
        x[:] = math.nan  # its own copy
        return value

    result = tobyqa.minimize(hostile, np.zeros(3), budget=90, rules=any_rules)
    assert bowl(result.x) < bowl(np.zeros(3)) / 10
    assert abs(result.drift) < 0.1


@pytest.mark.parametrize(
    "function", [lambda x: 1.0, lambda x: -x.sum()], ids=["flat", "no-minimum"]
)
@pytest.mark.filterwarnings("error")
def test_the_answer_stays_finite(any_rules, function):
    result = tobyqa.minimize(function, [0.0, 0.0], budget=80, rules=any_rules)
    assert np.isfinite(result.x).all() and function(result.x) <= function(np.zeros(2))


def test_one_dimension(any_rules):
    result = tobyqa.minimize(lambda x: (x - 3) ** 2, 0.0, budget=50, rules=any_rules)
    assert result.x == pytest.approx([3], abs=0.05)


@pytest.mark.parametrize(
    ("bounds", "answer"),
    [
        ([(-3, 0.5), (-3, 3), (0, 0)], [0.5, -2, 0]),
        (scipy.optimize.Bounds(-1, 2), [1, -1, 0.5]),
        ([(None, 0.5), (-1, None), (None, None)], [0.5, -1, 0.5]),
        ([(-1e20, 0.5), (-1e308, 1e308), (0, 1)], [0.5, -2, 0.5]),
    ],
    ids=["pinned", "Bounds", "one-sided", "huge"],
)
def test_bounds(rules, bounds, answer):
    fun = recorded(bowl)
    result = through_scipy(fun, bounds=bounds, options={"budget": 50, "rules": rules})
    assert result.x == pytest.approx(answer, abs=0.05)
    box = scipy.optimize.minimize(bowl, np.zeros(3), bounds=bounds)
    assert min(map(bowl, fun.calls)) >= box.fun - 1e-9  # which a point outside would beat


def test_all_pinned_costs_one_call():
    result = tobyqa.minimize(bowl, [1, 2, 3], [(1, 1), (2, 2), (3, 3)])
    assert (result.x.tolist(), result.nfev, result.fun) == ([1, 2, 3], 1, bowl(np.array([1, 2, 3])))


def test_every_call_failing_is_said_plainly(any_rules):
    result = tobyqa.minimize(lambda x: 1 / 0, [1.0, 2.0], budget=12, rules=any_rules)
    assert (result.success, result.nfev, result.x.tolist()) == (False, 12, [1, 2])
    assert "Every evaluation failed" in result.message


def test_a_bug_in_the_objective_is_not_taken_for_a_failed_trial():
    with pytest.raises(AttributeError):
        tobyqa.minimize(lambda x: x.typo, [0.0])
    with pytest.raises(ZeroDivisionError):
        tobyqa.minimize(lambda x: 1 / 0, [0.0], catch=False)


def test_patience_outlasts_a_file_that_is_missing_at_first():
    def fun(x):
        if len(counted.calls) <= 7:
            raise FileNotFoundError("data.csv")
        return bowl(x)

    with pytest.raises(FileNotFoundError):
        tobyqa.minimize(counted := recorded(fun), [0, 0, 0], budget=12)
    counted.calls.clear()
    assert tobyqa.minimize(counted, [0, 0, 0], budget=12, patience=9).success


def test_scipy_passes_args_and_its_own_names_for_the_budget():
    result = through_scipy(bowl, args=(np.ones(3),), options={"maxfev": 35})
    assert result.nfev == 35
    assert result.x == pytest.approx(np.ones(3), abs=0.05)


def test_both_of_scipys_callback_forms():
    seen = []
    final = through_scipy(bowl, callback=seen.append)
    assert len(seen) == 40 and seen[-1].tolist() == final.x.tolist()

    def stop(intermediate_result):
        if intermediate_result.nfev == 9:
            raise StopIteration

    result = through_scipy(bowl, callback=stop)
    assert (result.nfev, result.status, result.success) == (9, 99, False)


@pytest.mark.parametrize(
    "constraints", [{"type": "ineq", "fun": sum}, scipy.optimize.LinearConstraint([1, 1, 1], 0, 1)]
)
def test_constraints_are_refused(constraints):
    with pytest.raises(ValueError, match="no other constraints"):
        through_scipy(bowl, constraints=constraints)


def test_what_scipy_passes_in_vain_draws_a_warning():
    with pytest.warns(RuntimeWarning, match="does not use jac, tol"):
        through_scipy(bowl, jac=np.zeros_like, tol=1e-3)


def test_options_of_other_methods_are_accepted_and_named():
    with pytest.warns(RuntimeWarning, match="does not use xatol, adaptive$"):
        options = {"xatol": 1e-3, "adaptive": True, "radius": 0.5, "maxfun": 12, "maxfev": np.inf}
        result = through_scipy(fun := recorded(bowl), options=options)
    tobyqa.minimize(same := recorded(bowl), [0, 0, 0], budget=12, rules="trust-region", radius=0.5)
    assert result.nfev == 12 and np.array_equal(fun.calls, same.calls)


@pytest.mark.filterwarnings("error")
def test_the_call_that_scipy_documents():
    result = tobyqa.scipy_method(bowl, np.zeros(3), (np.ones(3),), jac=None, future=None, maxfev=40)
    assert result.x == pytest.approx(np.ones(3), abs=0.05)


@pytest.mark.parametrize(
    ("keywords", "answer"), [({}, 3), ({"bracket": (0, 1, 5)}, 3), ({"bounds": (-1, 2)}, 2)]
)
@pytest.mark.filterwarnings("error")
def test_minimize_scalar(keywords, answer):
    def fun(x, target):
        assert np.ndim(x) == 0
        return (x - target) ** 2

    keywords |= {"args": (3,), "method": tobyqa.scipy_method, "options": {"maxiter": 30}}
    assert scipy.optimize.minimize_scalar(fun, **keywords).x == pytest.approx(answer, abs=0.02)


def test_as_the_local_method_of_basinhopping():
    local = {"method": tobyqa.scipy_method, "options": {"maxfev": 30, "rules": "trust-region"}}
    result = scipy.optimize.basinhopping(bowl, np.zeros(3), 1, minimizer_kwargs=local, seed=0)
    assert result.x == pytest.approx(TARGET, abs=0.1)


def test_the_value_comes_with_its_error():
    rng = np.random.default_rng(0)
    result = tobyqa.minimize(lambda x: x[0] + rng.normal(0, 0.1), [0.5], [(0, 1)], budget=30)
    assert abs(result.fun - result.x[0]) < 3 * result.fun_error < 0.3


def test_an_infeasible_answer_is_no_success():
    result = tobyqa.minimize(lambda x: (x[0], {"size": 2 - x[0]}), [0.5], [(0, 1)], budget=8)
    assert (result.success, result.status) == (False, 3)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"x0": [0, 5], "bounds": [(0, 1)] * 2}, r"x0\[1\] = 5"),
        ({"x0": [0, math.nan]}, r"x0\[1\] = nan"),
        ({"x0": [[0, 1]]}, "vector"),
        ({"x0": np.zeros(501)}, "limit is 500"),
        ({"bounds": [(0, 1), (1, 0)]}, r"bounds\[1\]"),
        ({"bounds": [(0, 1)]}, r"2 \(low, high\) pairs"),
        ({"bounds": [(0, 1)] * 2, "rules": "cubic"}, "take no bounds"),
        ({"budget": 0}, "budget must be at least 1"),
        ({"scale": 0}, "scale"),
        ({"rules": "cubic", "noise": -1}, "noise"),
        ({"rules": "trust-region", "memory": 3}, "memory must be at least 4"),
        ({"rules": "trust_region"}, "rules must be one of"),
        ({"rules": "cubic", "nosie": 1}, "'nosie'.*noise, stop"),
    ],
)
def test_bad_arguments_are_named(keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tobyqa.minimize(sum, **{"x0": [0, 0]} | keywords)


def test_minimize_resumes_from_a_journal(any_rules, tmp_path):
    whole = tobyqa.minimize(bowl, np.zeros(3), budget=20, rules=any_rules)
    options = {"budget": 20, "rules": any_rules, "journal": tmp_path / "run.jsonl"}

    def interrupted(x):
        if len(fun.calls) == 12:
            raise KeyboardInterrupt
        return bowl(x)

    fun = recorded(interrupted)
    with pytest.raises(KeyboardInterrupt):
        tobyqa.minimize(fun, np.zeros(3), **options)
    resumed = tobyqa.minimize(fun, np.zeros(3), **options)
    assert resumed.x.tolist() == whole.x.tolist()
    assert len(fun.calls) == 21
