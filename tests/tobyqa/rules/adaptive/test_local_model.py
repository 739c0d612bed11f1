"""The local phase's algebra, against differences and dense formulas."""

import numpy as np
import pytest

from tobyqa.rules.adaptive.local import terms
from tobyqa.rules.adaptive.local.levels import Levels
from tobyqa.rules.adaptive.local.model import Fit
from tobyqa.rules.adaptive.local.window import Window
from tobyqa.rules.adaptive.record import Record
from tobyqa.rules.base import Observation

HESSIAN = np.array([[3.0, 1.0, 0.0], [1.0, 2.0, -0.5], [0.0, -0.5, 1.0]])
GRADIENT = np.array([0.5, -1.0, 0.2])


def window_of(extra, count=40):
    record = Record(3)
    window = Window(Levels(record, None), 3, 1.0)
    for time, x in enumerate(np.random.default_rng(0).normal(size=(count, 3))):
        value = GRADIENT @ x + x @ HESSIAN @ x / 2 + extra(x, time)
        window.add(record.add(Observation(x, float(time), value, None)))
        window.levels.make_room()
    return window


def learned(window, rounds=15):
    fit = window.fit(np.zeros(3), None)
    for _ in range(rounds):
        fit = window.fit(np.zeros(3), fit.learn(np.eye(3))[0])
    return fit


def test_a_quadratic_and_its_drift_are_recovered():
    window = window_of(lambda x, time: 7 - 0.4 * time)
    fit = learned(window)
    unit, metric = fit.shape.unit, fit.shape.metric
    assert unit * metric @ fit.gradient == pytest.approx(GRADIENT, abs=1e-3)
    assert unit * metric @ fit.hessian() @ metric.T == pytest.approx(HESSIAN, abs=1e-2)
    assert window.drift(fit)[1] == pytest.approx(-0.4, abs=1e-5)


def test_the_gradient_and_its_covariance_are_the_limits_of_small_changes():
    noise = 0.1 * np.random.default_rng(1).normal(size=40)
    fit = learned(window_of(lambda x, time: np.sin(x[0]) + noise[time]))
    means, variances = fit.change(1e-4 * fit.shape.inverse_metric)
    assert means / 1e-4 == pytest.approx(fit.gradient, abs=1e-3)
    assert variances / 1e-8 == pytest.approx(fit.gradient_covariance.diagonal(), rel=0.02)


def test_the_posterior_is_that_of_dense_least_squares():
    sample = window_of(lambda x, time: np.cos(time), count=12).sample()
    weights = np.zeros(terms.NOISE + 1)
    weights[[terms.SLOPE, terms.NOISE]] = 2.0, 0.5
    fit = Fit(sample, np.zeros(3), terms.Shape(np.eye(3), 1.0, weights))
    design = np.column_stack([sample.points, np.ones(12), -sample.ages])
    covariance = np.linalg.inv(design.T @ design / 0.5 + np.diag([0.5, 0.5, 0.5, 0, 0]))
    coefficients = covariance @ design.T @ sample.values / 0.5
    assert fit.gradient == pytest.approx(coefficients[:3])
    assert fit.gradient_covariance == pytest.approx(covariance[:3, :3])
    assert (fit.drift, fit.drift_error()) == pytest.approx(
        (coefficients[4], covariance[4, 4] ** 0.5)
    )


@pytest.mark.parametrize("outlier", [-3.0, 3.0])
def test_an_outlier_is_discounted(outlier):
    noise = 0.02 * np.random.default_rng(1).normal(size=61)
    window = window_of(lambda x, time: noise[time], count=60)
    shape = learned(window).shape
    window.add(window.record.add(Observation(np.full(3, 0.01), 60.0, outlier, None)))
    window.levels.make_room()
    fit = window.fit(np.zeros(3), shape)
    assert np.flatnonzero(fit.sample.inflation > 10).tolist() == [60]
    assert shape.unit * shape.metric @ fit.gradient == pytest.approx(GRADIENT, abs=0.03)
