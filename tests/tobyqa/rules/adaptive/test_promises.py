"""What the default rules promise of their answer, over landscapes that defeat a smooth model."""

from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np
import pytest
from scipy.optimize import rosen

import tobyqa
from tobyqa import Choice, Float, Int, Optimizer
from tobyqa.vector_space import VectorSpace

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# Of the offset from the optimum in the unit cube. Each is 0 there, and about 1 at a random point.
SHAPES = {
    "bowl": lambda d: 6 * np.mean(d**2),
    "cone": lambda d: 3 * np.mean(np.abs(d)),
    "ripples": lambda d: np.mean(6 * d**2 + (1 - np.cos(12 * np.pi * d)) / 2),
    "well": lambda d: 1 - np.exp(-(d @ d) / 0.08),
    "terraces": lambda d: np.mean(np.floor(10 * np.abs(d)) ** 2) / 15,
    "pitted": lambda d: 6 * np.mean(d**2) + 0.1 * np.sin(1e4 * d.sum()) ** 2,
}


class Run(NamedTuple):
    regret: float
    best_trial: float
    miss: float  # the value reported less the true one
    error: float
    drift_score: float


@cache
def run(shape, budget, seed, size=2, noise=0.0, heavy=False, drift=0.0, bounded=True):
    rng = np.random.default_rng([seed, size])
    optimum, truths = rng.uniform(0.25, 0.75, size), []

    def objective(x):
        truths.append(SHAPES[shape](x - optimum))
        draw = rng.standard_cauchy() if heavy else rng.normal()
        return truths[-1] + noise * draw + drift * (len(truths) - 1)

    box = {"bounds": [(0, 1)] * size} if bounded else {"scale": 0.1}
    result = tobyqa.minimize(objective, [0.5] * size, budget=budget, seed=seed, catch=False, **box)
    regret = SHAPES[shape](result.x - optimum)
    miss = result.fun - regret - drift * (budget - 1)
    score = (result.drift - drift) / result.drift_error
    return Run(regret, min(truths), miss, result.summary.value_error, score)


@pytest.mark.parametrize("shape", ["cone", "ripples", "terraces", "pitted"])
@pytest.mark.parametrize(
    ("budget", "size", "drift", "bounded"),
    [(30, 3, 0.0, True), (30, 2, 0.02, True), (130, 2, -0.01, True), (90, 3, 0.01, False)],
)
def test_without_noise_the_answer_is_the_best_trial(shape, budget, size, drift, bounded):
    for seed in range(3 if budget == 30 else 1):
        found = run(shape, budget, seed, size, drift=drift, bounded=bounded)
        assert found.regret <= found.best_trial + 1e-9
        assert abs(found.miss) <= 2 * found.error + 1e-12 < 0.01
        assert abs(found.drift_score) < 2


def test_rastrigin():
    values = []

    def rastrigin(x):
        z = x - [1.3, -0.7, 2.1]
        values.append(np.sum(z**2 + 10 * (1 - np.cos(2 * np.pi * z))))
        return values[-1]

    result = tobyqa.minimize(rastrigin, [0, 0, 0], [(-5.12, 5.12)] * 3)
    assert result.fun == pytest.approx(min(values)) == rastrigin(result.x)


@pytest.mark.parametrize("seed", range(5))
def test_an_effect_of_single_integers_is_not_smoothed_away(seed):
    def loss(p):
        return (1 + (p["n"] - 38) ** 2 / 900 + (p["x"] - 0.3) ** 2) * (1 if p["n"] % 4 else 0.7)

    opt = Optimizer({"n": Int(1, 64), "x": Float(0, 1)}, 30, seed)
    opt.run(loss)
    assert loss(opt.recommend()) <= min(trial.value for trial in opt.trials) + 1e-3


@pytest.mark.parametrize("shape", ["ripples", "pitted"])
def test_faint_noise_does_not_hide_ruggedness(shape):
    for found in (run(shape, 50, seed, noise=0.003, drift=0.01) for seed in range(4)):
        assert found.regret <= found.best_trial + 4 * 0.003


def test_a_jump_in_level_does_not_hide_ruggedness():
    def truth(p):
        return SHAPES["pitted"](np.array([p["a"] - 0.3, p["b"] - 0.6]))

    excesses = []
    for seed in range(5):
        opt = Optimizer({"a": Float(0, 1), "b": Float(0, 1)}, 50, seed)
        while opt.remaining:
            trial = opt.ask()
            opt.tell(trial, truth(trial.params) + (trial.number > 25))
        excesses.append(truth(opt.recommend()) - min(truth(t.params) for t in opt.trials))
    assert np.median(excesses) < 0.01  # the pits are 0.1 deep


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_search_without_bounds_stays_in_its_well(seed):
    assert run("well", 150, seed, noise=0.2, bounded=False).regret < 0.1


def test_a_box_that_stands_in_for_bounds_follows_the_minimum():
    rng = np.random.default_rng(0)
    result = tobyqa.minimize(lambda x: np.abs(x - 12).sum() / 4 + 0.3 * rng.normal(), [0.0, 0.0])
    assert result.x == pytest.approx([12, 12], abs=1.5)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ("well", {"noise": 0.1}),
        ("bowl", {"noise": 0.02, "heavy": True}),
        ("bowl", {"noise": 0.002, "heavy": True, "bounded": False}),
        ("ripples", {"noise": 0.03, "drift": 0.01}),
    ],
)
def test_more_budget_gives_a_better_answer(shape, options):
    short, long = ([run(shape, b, seed, **options).regret for seed in range(4)] for b in (40, 300))
    assert np.mean(long) < np.mean(short)
    assert max(long) < 0.1


NOISY = [
    run_of
    for seed in range(14)
    for run_of in (
        ("bowl", 30, seed, 3, 0.05),
        ("cone", 30, seed, 3, 0.03),
        ("well", 40, seed, 2, 0.1),
        ("ripples", 40, seed, 2, 0.03),
        ("terraces", 30, seed, 2, 0.05),
        ("cone", 70, seed, 2, 0.002, False, 0.01, False),
    )
]


def test_the_value_is_unbiased_and_its_interval_covers_the_truth():
    scores = np.array([run(*each).miss / run(*each).error for each in NOISY])
    assert 0.9 <= np.mean(np.abs(scores) < 1.96) <= 0.98
    assert abs(scores.mean()) < 3 * scores.std() / np.sqrt(len(scores))


def test_drift_is_seldom_reported_beyond_its_error():
    scores = np.abs([run(*each).drift_score for each in NOISY])
    assert np.mean(scores < 2) >= 0.9 and np.median(scores) > 0.2


@pytest.mark.parametrize(("shape", "noise"), [("ripples", 0), ("well", 0.1), ("bowl", 1e-3)])
def test_opening_a_journal_keeps_its_answer(tmp_path, shape, noise):
    rng, calls, space = np.random.default_rng(0), count(), {"a": Float(0, 1), "b": Float(0, 1)}

    def truth(p):
        return SHAPES[shape](np.array([p["a"] - 0.38, p["b"] - 0.6]))

    def objective(p):
        return truth(p) + noise * rng.normal() + 0.01 * next(calls)

    with Optimizer(space, 200, journal=tmp_path / "j") as first:
        first.run(objective)
        answer = first.recommend()
    with Optimizer(space, 220, journal=tmp_path / "j") as again:
        assert again.recommend() == answer
        again.run(objective)
        assert truth(again.recommend()) <= truth(answer) + noise / 5 + 1e-12
    # Rules that made none of the trials, as after an upgrade.
    fresh = Optimizer(space, 20)
    for trial in first.trials:
        fresh.add(trial.params, trial.value)
    assert truth(fresh.recommend()) <= truth(answer) + noise / 5 + 1e-12


def test_a_descent_goes_on_when_a_step_is_never_told():
    opt, lost = Optimizer(VectorSpace(np.array([-1.2, 1.0]), None, 0.5), 200), False
    while opt.remaining:
        trial = opt.ask()
        if trial.kind == "step" and not lost:
            lost = True
        else:
            opt.tell(trial, rosen(trial.params["x"]))
    assert lost and sum(trial.kind == "step" for trial in opt.trials) > 10
    assert opt.recommend()["x"] == pytest.approx([1, 1], abs=1e-3)


@pytest.mark.parametrize("bad", [np.nan, 1e30])
@pytest.mark.parametrize("bounds", [None, [(0, 1)] * 2])
def test_an_answer_that_fails_when_it_is_measured_is_not_given(bad, bounds):
    rng, points = np.random.default_rng(0), []

    def objective(x):
        points.append(x)
        return bad if len(points) == 40 else SHAPES["bowl"](x - 0.3) + 0.01 * rng.normal()

    result = tobyqa.minimize(objective, [0.5, 0.5], bounds, 40)
    assert any(np.array_equal(result.x, x) for x in points[:-1])
    assert abs(result.fun) < 0.05


def test_one_exact_option_does_not_vouch_for_a_noisy_one():
    covered = []
    for seed in range(12):
        rng = np.random.default_rng(seed)

        def truth(p):
            return abs(p["x"] - 0.3) + 0.08 * (p["model"] == "forest")

        opt = Optimizer({"x": Float(0, 1), "model": Choice(["svm", "forest"])}, 30, seed)
        opt.run(lambda p, rng=rng: truth(p) + 0.08 * rng.normal() * (p["model"] == "forest"))
        summary = opt.summary()
        covered.append(
            abs(summary.value - truth(summary.params)) <= 4 * summary.value_error + 1e-12
        )
    assert all(covered)


def test_a_jump_after_the_objective_was_found_exact_is_noticed():
    for seed in range(6):
        optimum, truths = np.random.default_rng(seed).uniform(0.2, 0.8, 2), []

        def objective(x, optimum=optimum, truths=truths):
            truths.append(SHAPES["ripples"](x - optimum))
            return truths[-1] + 0.5 * (len(truths) > 37)

        result = tobyqa.minimize(objective, [0.5, 0.5], [(0, 1)] * 2, 60, seed)
        assert SHAPES["ripples"](result.x - optimum) < min(truths) + 0.05
