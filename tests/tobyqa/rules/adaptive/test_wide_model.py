"""The wide phase's algebra, against dense formulas, differences and simulation."""

import numpy as np
import pytest

from tobyqa import Float
from tobyqa.rules.adaptive.record import Record
from tobyqa.rules.adaptive.wide.acquisition import Acquisition
from tobyqa.rules.adaptive.wide.answer import Posterior
from tobyqa.rules.adaptive.wide.cube import Cube
from tobyqa.rules.adaptive.wide.events import absorb
from tobyqa.rules.adaptive.wide.fitting import Fitter
from tobyqa.rules.adaptive.wide.kernel import Kernel, features
from tobyqa.rules.adaptive.wide.rows import Rows
from tobyqa.rules.adaptive.wide.timeline import Timeline, floor_drift
from tobyqa.rules.adaptive.wide.warp import Warp
from tobyqa.rules.base import Observation
from tobyqa.saddle import SaddleSystem
from tobyqa.space import NamedSpace

VARIANCES = np.array([0.7, 0.2, 0.4, 0.3, 0.1, 0.05])
CUBE = Cube(NamedSpace(dict.fromkeys("abc", Float(0, 1))).domain(30))


def sample(seed, count=20):
    rng = np.random.default_rng(seed)
    points, times = rng.random((count, 3)), rng.exponential(size=count).cumsum()
    return points, times, np.exp(points @ [2.0, -1.0, 0.5]) + 0.05 * rng.normal(size=count)


def fit_models(points, times, values, updates=3):
    record = Record(3)
    rows = Rows(record, CUBE)
    for observation in zip(points, times, values, strict=True):
        rows.add(record.add(Observation(*observation, None)), 0.0, np.inf)
    return Fitter(record, rows.table(), CUBE).models(None, updates)


def fit(*data, updates=3):
    return fit_models(*data, updates).objective


def test_the_kernel_is_a_covariance():
    points = features(sample(0)[0])
    kernel = Kernel(np.array([0.3, 2.0, 9.0]), VARIANCES)
    matrix = kernel.between(points, points)
    assert np.linalg.eigvalsh(matrix).min() > 0
    assert kernel.variance(points) == pytest.approx(matrix.diagonal())


def test_sensitivities_match_differences():
    rng = np.random.default_rng(0)
    points, relevance = features(rng.random((9, 3))), np.array([0.3, 2.0, 9.0])
    without_bowl = VARIANCES * [1, 1, 1, 1, 0, 0]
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
    assert drifting.log_weights == pytest.approx(plain.log_weights, abs=1e-6)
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
    assert warp.undo(warp.values)[0] == pytest.approx(values)
    assert [warp.apply(value) for value in values] == pytest.approx(warp.values)


@pytest.mark.parametrize(
    ("event", "jumps", "outliers"),
    [
        (np.zeros(20), 0, []),
        (-30.0 * (np.arange(20) >= 8), 1, []),
        (30.0 * (np.arange(20) == 8), 0, [8]),
        (-30.0 * (np.arange(20) == 8), 0, [8]),
    ],
    ids=["nothing", "jump", "high", "low"],
)
def test_events_are_named_and_equal_a_direct_solve(event, jumps, outliers):
    timeline = Timeline(np.arange(20.0), np.arange(20.0), 20)
    inverse = SaddleSystem(np.eye(20), timeline.effects).inverse()
    values = np.random.default_rng(0).normal(size=20) + event
    found = absorb(inverse, values, timeline.jumps, np.ones(20, dtype=bool))
    assert (found.jumps.shape[1], np.flatnonzero(found.outliers).tolist()) == (jumps, outliers)
    covariance = np.diag(1 + found.outliers) + found.jumps @ found.jumps.T
    direct = SaddleSystem(covariance, timeline.effects)
    assert found.inverse == pytest.approx(direct.inverse(), abs=1e-8)


def test_the_knowledge_gradient_matches_refitting_on_simulated_results():
    points, times, values = sample(2, count=8)
    models = fit_models(points, times, values)
    model, ranking = models.objective, np.arange(8)
    shortlist = np.random.default_rng(3).random((6, 3)) * [0.4, 1, 1]
    gains, _ = Acquisition(models, ranking, points[:0]).knowledge_gradient(shortlist, 1)
    _, cross, mean = model.predict(shortlist)
    draws = np.random.default_rng(4).normal(size=50_000)
    for point, gain in zip(shortlist, gains, strict=True):
        # The solve with this point added tells how the means follow a surprise in its value.
        after = Acquisition(models, ranking, point[None]).precision[:, -1]
        new = model.kernel.between(features(shortlist), features(point[None]))
        response = np.hstack([cross, new]) @ after / np.sqrt(after[-1])
        simulated = mean.min() - (mean[:, None] + response[:, None] * draws).min(axis=0).mean()
        assert gain == pytest.approx(simulated, abs=0.06 * gains.max())
    assert gains.max() > 0.01


def test_the_error_of_a_difference_is_that_of_the_contrast():
    points, times, values = sample(3)
    models = fit_models(points, times, values)
    posterior, near = Posterior(models.objective, CUBE, times[-1]), points[:1] + 0.02 * np.eye(3)[0]
    change, error = posterior.compare(near, points[0])
    assert change == pytest.approx(posterior.predict(near)[0] - posterior.predict(points[:1])[0])
    _, deviation = Acquisition(models, np.arange(20), points[:0]).contrast(near)
    assert error == pytest.approx(deviation / models.objective.warp.gains[0], rel=0.3)
    assert error < posterior.predict(near)[1]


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
    models = fit_models(sample(0, count=8)[0], np.zeros(8), values)
    assert (~models.sound).sum() == unsound
