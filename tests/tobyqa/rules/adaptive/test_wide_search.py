"""What the default rules achieve in a box, beyond the contract that all rule sets share."""

import math

import numpy as np
import pytest

from tobyqa import Choice, Float, Int, Optimizer, minimize
from tobyqa.rules.adaptive.local.phase import Local
from tobyqa.rules.adaptive.wide.phase import Wide

OPTIMUM = np.array([0.2, 0.8, 0.3, 0.7, 0.25])


def cube(size):
    return {f"x{axis}": Float(0, 1) for axis in range(size)}


def vector(params):
    return np.array(list(params.values()))


def bowl(x):
    """About 1 at a random point, and 0.4 at the centre."""
    return 1.2 * ((x - OPTIMUM) ** 2).sum()


def search(value, size=5, budget=30, seed=0, time=lambda i: None):
    opt = Optimizer(cube(size), budget, seed)
    while opt.remaining:
        trial = opt.ask()
        opt.tell(trial, value(vector(trial.params), trial.number), time(trial.number))
    return opt


def median_regret(value, regret=bowl, **options):
    regrets = []
    for seed in range(3):
        noise = 0.02 * np.random.default_rng(seed).normal(size=30)
        opt = search(lambda x, i, noise=noise: value(x, i) + noise[i], seed=seed, **options)
        regrets.append(regret(vector(opt.recommend())))
    return np.median(regrets)


def test_affine_drift_and_units_leave_the_trials_unchanged():
    noise = 0.05 * np.random.default_rng(0).normal(size=16)
    plain = search(lambda x, i: bowl(x) + noise[i], budget=16)
    drifting = search(
        lambda x, i: 1e6 * (bowl(x) + noise[i] - 4 * i + 9), budget=16, time=lambda i: 60 * i + 5
    )
    for ours, theirs in zip(plain.trials, drifting.trials, strict=True):
        assert vector(theirs.params) == pytest.approx(vector(ours.params), abs=1e-6)


@pytest.mark.parametrize(
    "disturbance",
    [
        lambda x, i: 5.0 * (i >= 14),
        lambda x, i: -50.0 * (i >= 14),
        lambda x, i: 1e4 * (i >= 10),
        lambda x, i: 1 - math.exp(-i / 6),
        lambda x, i: bowl(x) * i / 30,
        lambda x, i: 4.0 * (i in (9, 21)),
        lambda x, i: math.nan if i % 6 == 2 else 0.0,
        lambda x, i: math.nan if x[0] > 0.45 else 0.0,
        lambda x, i: 10.0 ** (3 + i % 5) * (x[0] > 0.45),
    ],
    ids=["jump", "fall", "leap", "saturating", "uneven", "spikes", "crashes", "fails", "diverges"],
)
def test_finds_the_optimum_despite(disturbance):
    assert median_regret(lambda x, i: bowl(x) + disturbance(x, i)) < 0.08


def test_windows_may_have_any_levels():
    levels = [0, 8, -5, 3, 20, 1]
    assert median_regret(lambda x, i: bowl(x) + levels[i // 5], time=lambda i: i // 5) < 0.08


def test_follows_an_optimum_that_moves():
    assert median_regret(lambda x, i: bowl(x - 0.3 * (1 - i / 29) * np.eye(5)[0])) < 0.06


def test_reaches_a_corner():
    def slope(x, i=0):
        return np.abs(x - [0, 1, 1, 0, 1]).mean()

    assert median_regret(slope, regret=slope) < 0.01


def test_most_parameters_may_not_matter():
    def narrow(x, i=0):
        return 4 * ((x[[3, 8]] - [0.85, 0.2]) ** 2).sum()

    assert median_regret(narrow, regret=narrow, size=12) < 0.03


def test_a_discrete_space_is_searched_without_waste():
    costs = dict(zip("abcde", [0.9, 0.5, 0.0, 0.7, 1.2], strict=True))
    opt = Optimizer({"i": Int(0, 7), "j": Int(0, 3), "c": Choice(list(costs))}, 30)
    opt.run(lambda p: (p["i"] - 6) ** 2 / 20 + abs(p["j"] - 1) / 3 + costs[p["c"]])
    assert opt.recommend() == {"i": 6, "j": 1, "c": "c"}
    assert sum(trial.kind == "repeat" for trial in opt.trials) <= 3  # two of them test for noise


@pytest.mark.parametrize("size", [1, 50])
def test_few_and_many_parameters(size):
    opt = search(lambda x, i: ((x - 0.3) ** 2).mean() + 0.01 * i, size=size, budget=20 + size)
    assert ((vector(opt.recommend()) - 0.3) ** 2).mean() < 0.04 * (0.01 if size == 1 else 0.9)


def test_a_clean_objective_goes_to_the_local_phase_for_more_digits():
    calls = iter(range(100))
    result = minimize(lambda x: bowl(x) + 0.1 * next(calls), [0.5] * 5, [(0, 1)] * 5, budget=100)
    assert bowl(result.x) < 1e-9


@pytest.mark.parametrize(("noise", "phase"), [(0.03, Wide), (0.001, Local)])
def test_a_long_run_goes_to_the_local_phase_only_if_it_is_quiet(noise, phase):
    rng, opt = np.random.default_rng(0), Optimizer(cube(2), 130)
    opt.run(lambda params: ((vector(params) - 0.3) ** 2).sum() + noise * rng.normal())
    assert isinstance(opt.rules.phase, phase)
    assert vector(opt.recommend()) == pytest.approx([0.3, 0.3], abs=0.1)


def test_a_flood_of_earlier_results_is_never_fitted_whole():
    opt = Optimizer(cube(5), 10)
    for x in np.random.default_rng(0).random((1000, 5)):
        opt.add(dict(zip(cube(5), x, strict=True)), bowl(x))
    assert len(opt.rules.phase.models.table.rows) < 200
    opt.run(lambda params: bowl(vector(params)))
    assert bowl(vector(opt.recommend())) < 1e-3
