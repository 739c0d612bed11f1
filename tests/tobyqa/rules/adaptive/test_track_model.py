"""The algebra of the tracking model, against finite differences and plain dense formulas."""

from dataclasses import replace

import numpy as np
import pytest

from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.track import covariance as k
from tobyqa.rules.adaptive.track.basin import Basin
from tobyqa.rules.adaptive.track.belief import Belief, Regimes
from tobyqa.rules.adaptive.track.fit import Fit, refined
from tobyqa.rules.adaptive.track.forecast import Forecast, Joint
from tobyqa.rules.adaptive.track.learning import NO_DRIFT
from tobyqa.rules.adaptive.track.memory import Memory
from tobyqa.rules.adaptive.track.scale import scaled
from tobyqa.rules.base import Observation

RANGES = np.zeros(2, bool)


def remembered(points, times, values):
    memory = Memory(RANGES)
    for observed in zip(points, times, values, strict=True):
        memory.add(Observation(*observed, None))
    return memory


def fitted(count=30):
    rng = np.random.default_rng(0)
    points, times = rng.random((count, 2)), np.arange(count) * 1.0
    values = ((points - 0.3 - times[:, None] / 100) ** 2).sum(1) + 0.01 * rng.normal(size=count)
    memory = remembered(points, times, values)
    data = scaled(memory.rows, NO_DRIFT, 0.0)[0]
    belief = Belief.first(data.rows, NO_DRIFT, data.unit, np.full(2, 0.4))
    belief = replace(belief, frequency=0.5).carried_to(data.rows, data.unit)
    return memory, refined(data, belief, 4, learn=True)


def test_the_basins_derivatives():
    rng, h = np.random.default_rng(0), 1e-7
    basin = Basin(rng.normal(size=4), 0.3 * rng.normal(size=(3, 3)))
    offsets, move = 0.3 * rng.normal(size=(9, 3)), rng.normal(size=3)
    turn, deepen = rng.normal(size=(3, 3)), rng.normal(size=4)
    local = basin.at(offsets)
    nudged = Basin(basin.log_depths + h * deepen, basin.metric + h * turn)
    expected = local.by_centre @ move + local.by_depths @ deepen
    expected += (local.offsets @ turn * local.stretched).sum(axis=1)
    found = (nudged.heights(offsets - h * move) - local.heights) / h
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_the_score_is_the_gradient_of_the_evidence():
    fit, h = fitted()[1], 1e-5
    belief, expected = fit.belief, []
    for step in h * np.eye(len(belief.log_weights) + 1):
        weights, frequency = belief.log_weights + step[:-1], belief.frequency * np.exp(step[-1])
        nudged = Fit(fit.data, replace(belief, log_weights=weights, frequency=frequency))
        expected.append((nudged.evidence - fit.evidence) / h)
    np.testing.assert_allclose(fit.score_and_information()[0], expected, atol=2e-3)


def test_a_forecast_is_the_conditional_normal_and_awaited_points_narrow_it():
    memory, fit = fitted()
    rows, at, points = fit.data.rows, memory.ahead(2), np.random.default_rng(1).random((6, 2))
    forecast, count = Forecast(fit, at, RANGES), len(rows)
    everywhere = np.vstack([rows.points, points])
    centres = np.vstack([fit.belief.centres, np.tile(forecast.centre, (6, 1))])
    moments = type(at)(*(np.r_[a, np.repeat(b, 6)] for a, b in zip(rows.moments, at, strict=True)))
    covariance, local = fit.covariance, fit.belief.basin.at(everywhere - centres)
    sites, effects = covariance.sites(everywhere, local), fit.data.effects(moments.times)
    kernels = covariance.in_space(sites, sites)[0], covariance.in_time(moments, moments, 1.0)
    prior = np.einsum("ab,aij,bij->ij", covariance.mix, *kernels) + 1e5 * effects @ effects.T
    scatter = covariance.weights[k.NOISE] + covariance.weights[k.ROUGH] * sites.remoteness**2
    noise = np.r_[scatter[:count] + fit.data.variances + fit.outliers, [forecast.noise] * 2]
    mean = fit.belief.basin.intercepts(local, centres)

    def conditioned(known):
        solved = np.linalg.solve(prior[:known, :known] + np.diag(noise[:known]), prior[:known])
        return solved[:, -4:], (prior - prior[:, :known] @ solved)[-4:, -4:]

    means, variances, shared = Joint(forecast, points[2:], points[:2])(points[2:])
    expected = mean[-4:] + (fit.data.values - mean[:count]) @ conditioned(count)[0]
    np.testing.assert_allclose(means, expected, atol=1e-4)
    np.testing.assert_allclose(shared, conditioned(count + 2)[1], atol=1e-5)
    np.testing.assert_allclose(variances, shared.diagonal())


def test_memory_keeps_the_latest_a_spread_of_older_rows_and_an_answer():
    rng, count = np.random.default_rng(0), 2000
    values = np.where(np.arange(count) < 5, 1.0, np.nan)
    memory = remembered(rng.random((count, 2)), 60.0 * np.arange(count), values)
    ages = count - memory.rows.numbers
    assert len(ages) < c.KEPT_ROWS + c.DROPPED_TOGETHER
    assert set(range(1, 31)) <= set(ages) and memory.rows.measured.sum() == 5
    assert np.histogram(ages, [50, 100, 200, 400, 800, 1600])[0].min() >= 3
    np.testing.assert_allclose(memory.rows.steps, memory.rows.numbers)
    assert memory.ahead(1).times == pytest.approx(60.0 * count)


def test_regimes_that_no_row_shows_are_forgotten():
    regimes = Regimes((10.0, 20.0, 30.0), (0, 1, 0, 2))
    steps = np.array([12.0, 19.0, 30.0])
    assert regimes.seen_at(steps) == Regimes((30.0,), (1, 2))
    assert regimes.at(steps).tolist() == [1, 1, 2]
