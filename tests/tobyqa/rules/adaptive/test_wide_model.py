"""The wide phase's algebra, against dense formulas, differences and simulation."""

import numpy as np
import pytest

from tobyqa.rules.adaptive.acquisition import Outlook
from tobyqa.rules.adaptive.fitting import Models, fit_models
from tobyqa.rules.adaptive.kernel import Kernel, features
from tobyqa.rules.adaptive.surprises import absorb
from tobyqa.rules.adaptive.surrogate import Prior, fit_surrogate
from tobyqa.rules.adaptive.timeline import Timeline, floor_drift
from tobyqa.rules.adaptive.warp import Warp
from tobyqa.rules.base import Observation
from tobyqa.rules.history import History
from tobyqa.saddle import SaddleSystem

VARIANCES = np.array([0.7, 0.2, 0.4, 0.3, 0.1])
PRIOR = Prior(np.full(3, 1 / 3))


def sample(seed, count=20):
    rng = np.random.default_rng(seed)
    points, times = rng.random((count, 3)), rng.exponential(size=count).cumsum()
    return points, times, np.exp(points @ [2.0, -1.0, 0.5]) + 0.05 * rng.normal(size=count)


def fit(points, times, values, updates=3):
    belief = PRIOR.belief(floor_drift(times, values))
    return fit_surrogate(points, times, values, PRIOR, belief, updates)


def test_the_kernel_is_a_covariance():
    points = features(sample(0)[0])
    kernel = Kernel(np.array([0.3, 2.0, 9.0]), VARIANCES)
    matrix = kernel.between(points, points)
    assert np.linalg.eigvalsh(matrix).min() > 0
    assert kernel.variance(points) == pytest.approx(matrix.diagonal())


def test_sensitivities_match_differences():
    rng = np.random.default_rng(0)
    points, relevance = features(rng.random((9, 3))), np.array([0.3, 2.0, 9.0])
    without_bowl = VARIANCES * [1, 1, 1, 1, 0]
    multipliers, precision = rng.normal(size=9), np.cov(rng.normal(size=(9, 30)))
    products, traces = Kernel(relevance, without_bowl).sensitivities(points, multipliers, precision)
    for axis, step in enumerate(1e-5 * np.eye(3)):
        up, down = (
            Kernel(relevance * np.exp(move), without_bowl).between(points, points)
            for move in (step, -step)
        )
        derivative = (up - down) / 2e-5
        assert products[:, axis] == pytest.approx(derivative @ multipliers, abs=1e-6)
        assert traces[axis] == pytest.approx(np.trace(precision @ derivative), abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rate", [-3.0, 1e4])
def test_affine_drift_moves_the_slope_and_nothing_else(seed, rate):
    points, times, values = sample(seed)
    values[5] += 40  # so that the warp and the surprises take part
    plain, drifting = fit(points, times, values), fit(points, times, values + rate * times + 7)
    assert drifting.fitted == pytest.approx(plain.fitted, abs=1e-6)
    assert drifting.belief.log_weights == pytest.approx(plain.belief.log_weights, abs=1e-6)
    assert drifting.drift().slope - plain.drift().slope == pytest.approx(rate, abs=1e-7)


def test_a_parameter_that_does_not_matter_loses_its_relevance():
    points, times, _ = sample(1, count=30)
    model = fit(points, times, np.sin(5 * points[:, 0]) * points[:, 1], updates=15)
    assert model.kernel.relevance[2] < model.kernel.relevance[:2].min() / 5


def test_the_drift_error_covers_the_truth():
    scores = []
    for seed in range(40):
        points, times, values = sample(seed)
        model = fit(points, times, values + 0.3 * times, updates=6)
        scores.append(abs(model.drift().slope - 0.3) / model.slope_error())
    assert np.mean(np.array(scores) < 2) >= 0.9
    assert np.median(scores) > 0.1  # and is not so wide as to say nothing


def test_the_first_guess_at_the_drift_survives_mostly_huge_values():
    times = np.arange(12.0)
    values = np.where(times % 3 == 1, 2 * times + np.sin(times), 1e30)
    assert floor_drift(times, values).slope == pytest.approx(2, abs=0.3)


def test_the_warp_keeps_order_and_can_be_undone():
    values = np.array([3.0, -1.0, 0.5, 12.0, 0.0])
    warp = Warp(values, knee=0.7, rounding=0.0)
    assert np.array_equal(warp.values.argsort(), values.argsort())
    assert [warp.undo(value) for value in warp.values] == pytest.approx(values)


@pytest.mark.parametrize(
    ("event", "kinds"),
    [
        (np.zeros(20), []),
        (-30.0 * (np.arange(20) >= 8), [True]),
        (30.0 * (np.arange(20) == 8), [False]),
    ],
    ids=["nothing", "jump", "spike"],
)
def test_surprises_are_named_and_equal_a_direct_solve(event, kinds):
    timeline = Timeline(np.arange(20.0))
    inverse = SaddleSystem(np.eye(20), timeline.effects).inverse()
    found = absorb(inverse, np.random.default_rng(0).normal(size=20) + event, timeline.jumps)
    assert found.is_jump.tolist() == kinds
    direct = SaddleSystem(np.eye(20) + found.patterns @ found.patterns.T, timeline.effects)
    assert found.inverse == pytest.approx(direct.inverse(), abs=1e-8)


def test_the_knowledge_gradient_matches_refitting_on_simulated_results():
    points, times, values = sample(2, count=8)
    model = fit(points, times, values)
    models = Models(np.ones(8, dtype=bool), model, None)
    shortlist = np.random.default_rng(3).random((6, 3)) * [0.4, 1, 1]
    gains = Outlook(models, points[:0]).knowledge_gradient(shortlist)
    _, cross, mean = model.predict(shortlist)
    draws = np.random.default_rng(4).normal(size=50_000)
    for point, gain in zip(shortlist, gains, strict=True):
        # The solve with this point added tells how the means follow a surprise in its value.
        after = Outlook(models, point[None]).precision[:, -1]
        new = model.kernel.between(features(shortlist), features(point[None]))
        response = np.hstack([cross, new]) @ after / np.sqrt(after[-1])
        simulated = mean.min() - (mean[:, None] + response[:, None] * draws).min(axis=0).mean()
        assert gain == pytest.approx(simulated, abs=0.06 * gains.max())
    assert gains.max() > 0.01


@pytest.mark.parametrize(
    ("values", "unsound"),
    [
        ([0, 1e-3, 2e-3, 1, 2, 3, 4, 5], 0),
        ([0, 1, 2, 3, 4, 5, 200, 300], 2),
        ([0, 1, 2, 1e30, 1e30, 1e30, 1e30, 1e30], 5),
    ],
    ids=["chance-agreement", "diverged", "mostly-penalties"],
)
def test_which_values_count_as_huge(values, unsound):
    history = History(3)
    for point, value in zip(sample(0, count=8)[0], values, strict=True):
        history.append(Observation(point, 0.0, value, None))
    assert (~fit_models(history, PRIOR, None).sound).sum() == unsound
