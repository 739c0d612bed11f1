import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.optimize import Bounds, differential_evolution, rosen

import qmamba
from qmamba.controls import ConstantControl
from qmamba.default import FILE

ALG0 = ConstantControl("alg0")
ALG0.bins[:] = torch.tensor([10, 5, 15])
BOX = [(0, 1000), (-0.01, 0.0), (7, 7)]
every_kind = pytest.mark.parametrize(
    "controller", [None, ALG0, ConstantControl("alg1"), ConstantControl("alg2")]
)


def bowl(x):
    return ((x - [300, -0.002, 7]) ** 2 / [1e6, 1e-4, 1]).sum(axis=-1) - 50


def watched(fun, seen):
    return lambda x: seen.append(x.copy()) or fun(x)


@pytest.mark.parametrize("options", [{"maxfev": 2e3}, {"controller": ALG0, "generations": 100}])
def test_it_works_in_the_users_units(options):
    seen = []
    result = qmamba.minimize(watched(bowl, seen), BOX, **options)
    low, high = np.transpose(BOX)
    assert ((low <= seen) & (seen <= high)).all()
    assert result.nfev == len(seen)
    assert result.fun == bowl(result.x) == result.history[-1] == min(map(bowl, seen))
    np.testing.assert_allclose(result.x, [300, -0.002, 7], rtol=0.02)
    at_once = qmamba.minimize(bowl, Bounds(low, high), vectorized=True, **options)
    assert np.array_equal(at_once.x, result.x)


def test_the_default_needs_no_torch_and_acts_as_its_file_does():
    code = """
import sys, qmamba
from scipy.optimize import rosen
print(qmamba.minimize(rosen, [(-2, 3)] * 8, maxfev=900).fun, {"torch", "cocoex"} & {*sys.modules})
"""
    loaded = qmamba.minimize(rosen, [(-2, 3)] * 8, qmamba.load(FILE), maxfev=900)
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == f"{loaded.fun} set()\n"


@pytest.mark.parametrize("seed", range(2))
def test_the_evolution_alone_beats_scipys_on_rotated_and_on_rugged_functions(seed):
    rng = np.random.default_rng(seed)
    turn, centre = np.linalg.qr(rng.normal(size=(8, 8)))[0], rng.uniform(-2, 2, 8)
    for fun in (
        lambda x: np.abs((x - centre) @ turn) @ np.logspace(0, 3, 8),
        lambda x: ((x - centre) ** 2 + 10 - 10 * np.cos(2 * np.pi * (x - centre))).sum(-1),
    ):
        shared = {"bounds": [(-5, 5)] * 8, "polish": False, "vectorized": True, "seed": seed}
        ours = qmamba.minimize(fun, maxfev=12_000, **shared)
        theirs = differential_evolution(
            lambda x, f=fun: f(x.T), maxiter=99, tol=0, updating="deferred", **shared
        )
        assert ours.fun < theirs.fun / 2


@every_kind
@pytest.mark.parametrize("maxfev", [1, 7, 60, 1211])
def test_maxfev_is_never_passed_and_x0_comes_first_unchanged(controller, maxfev):
    seen, x0 = [], [0.1 + 0.2, -0.01, 7]
    result = qmamba.minimize(watched(bowl, seen), BOX, controller, x0=x0, maxfev=maxfev)
    assert maxfev / 3 <= result.nfev == len(seen) <= maxfev
    assert seen[0].tolist() == x0
    assert result.fun == bowl(result.x) == min(map(bowl, seen))


@every_kind
def test_a_start_that_nothing_beats_is_the_answer(controller):
    x0 = np.array([0.1234567, 1 / 3])
    result = qmamba.minimize(lambda x: (x != x0).any(), [(0, 1)] * 2, controller, x0=x0, maxfev=700)
    assert (result.x.tolist(), result.fun) == (x0.tolist(), 0)


def test_fixed_variables_cost_nothing():
    result = qmamba.minimize(np.sum, [(2, 2), (3, 3)])
    assert (result.x.tolist(), result.fun, result.nfev) == ([2, 3], 5, 1)
    free = qmamba.minimize(rosen, [(-2, 2)] * 3, maxfev=500)
    padded = qmamba.minimize(lambda x: rosen(x[50:]), [(1, 1)] * 50 + [(-2, 2)] * 3, maxfev=500)
    assert padded.fun == free.fun


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize(("args", "centre"), [((0.25, 2), 0.5), (0.3, 0.3)])
def test_args_are_passed_on(args, centre, vectorized):
    def fun(x, a, b=1):
        return (x[..., 0] - a * b) ** 2

    result = qmamba.minimize(fun, [(0, 1)], args=args, maxfev=500, vectorized=vectorized)
    assert result.x == pytest.approx([centre])


def test_the_polish_finds_the_last_digits_also_on_a_bound():
    weights, centre = np.logspace(0, 2, 30), np.linspace(-1.5, 0.5, 30)
    exact = centre.clip(-1, 1)
    rough, polished = (
        qmamba.minimize(
            lambda x: (x - centre) ** 2 @ weights, [(-1, 1)] * 30, maxfev=8000, polish=polish
        )
        for polish in (False, True)
    )
    assert abs(polished.x - exact).max() < 1e-5 < abs(rough.x - exact).max()


@every_kind
def test_callbacks_take_scipys_forms_and_stop_the_run_at_once(controller):
    results, points, shares, seen = [], [], [], []

    def by_result(intermediate_result):
        results.append(intermediate_result)
        if len(results) == 3:
            raise StopIteration

    options = {"bounds": BOX, "controller": controller, "maxfev": 3000}
    result = qmamba.minimize(watched(bowl, seen), callback=by_result, **options)
    assert (result.nit, result.success, result.nfev) == (3, False, len(seen))
    assert (results[-1].nfev, results[-1].fun) == (len(seen), bowl(results[-1].x))
    old = qmamba.minimize(
        bowl, callback=lambda x, convergence: shares.append(convergence) or shares[2:], **options
    )
    assert shares == [each.nfev / 3000 for each in results]
    assert np.array_equal(old.x, result.x)
    whole = qmamba.minimize(bowl, callback=points.append, vectorized=True, **options)
    assert whole.success
    assert [*map(bowl, points)] == whole.history[1 : whole.nit + 1].tolist()


def test_seeds():
    def answer(seed):
        return qmamba.minimize(rosen, [(-2, 2)] * 5, maxfev=100, seed=seed).fun

    assert answer(np.int64(3)) == answer(3) != answer(4)
    assert answer(np.random.default_rng(1)) == answer(np.random.default_rng(1))
    assert answer(None) != answer(None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf, np.ma.masked, 1.7e308])
@pytest.mark.parametrize("controller", [None, ALG0])
def test_failed_evaluations_are_never_the_answer(controller, failure):
    options = {"bounds": [(-1, 1)] * 2, "controller": controller, "maxfev": 1500}
    result = qmamba.minimize(lambda x: failure if x[0] < 0.5 else x @ x, **options)
    assert result.success
    assert 0.25 <= result.fun < 0.27
    assert not qmamba.minimize(lambda x: np.nan, **options).success


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_masked_value_is_a_failure_and_not_zero(vectorized):
    def root(x):
        return np.ma.sqrt(x[..., 0]) + 1

    assert qmamba.minimize(root, [(-1, 1)], maxfev=300, vectorized=vectorized).fun >= 1


@every_kind
@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_the_costs_unit_does_not_matter(controller, unit):
    options = {"controller": controller, "generations": 70, "polish": True, "vectorized": True}
    plain = qmamba.minimize(bowl, BOX, **options)
    scaled = qmamba.minimize(lambda x: unit * bowl(x), BOX, **options)
    assert (scaled.x.tolist(), scaled.nfev) == (plain.x.tolist(), plain.nfev)


def test_small_differences_on_a_large_offset_cause_no_restart():
    options = {"controller": ConstantControl("alg1"), "generations": 8, "vectorized": True}
    plain, offset = (
        qmamba.minimize(fun, [(-1, 2)] * 10, **options)
        for fun in (lambda x: (x**2).sum(1), lambda x: 1 + 1e-11 * (x**2).sum(1))
    )
    assert offset.nfev == plain.nfev


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bounds": (0, 1)}, "pair per variable"),
        ({"bounds": [(0, 1), (3,)]}, "pair per variable"),
        ({"bounds": [(0, 1), (3, 2)]}, r"bounds\[1\]"),
        ({"bounds": [(0, None)]}, r"bounds\[0\] must be finite"),
        ({"fun": lambda x: None}, "one number"),
        ({"fun": lambda x: x}, "one number"),
        ({"fun": lambda x: x.sum(axis=0), "vectorized": True}, "one cost for each"),
        ({"controller": "alg0.safetensors"}, "qmamba.load"),
        ({"generations": 1e2}, "generations must be a whole number"),
        ({"maxfev": 0}, "maxfev must be"),
        ({"maxfev": np.inf}, "maxfev must be"),
        ({"x0": [1, 2]}, "x0 must have"),
        ({"x0": [1, 2, 7]}, r"x0\[1\]"),
        ({"x0": [np.nan, 0, 7]}, r"x0\[0\]"),
        ({"callback": True}, "callback must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        qmamba.minimize(**{"fun": bowl, "bounds": BOX} | changes)
