import itertools

import numpy as np
import pytest

from tobyqa.step import ball_step, box_step


def value(steps, gradient, hessian):
    return steps @ gradient + 0.5 * (steps @ hessian * steps).sum(axis=-1)


def problem(rng, size):
    square = rng.normal(size=(size, size))
    hessian = square @ square.T if rng.random() < 0.3 else square + square.T
    return rng.normal(size=size) * 10 ** rng.uniform(-3, 1), hessian, 10 ** rng.uniform(-1, 0.5)


def test_the_ball_step_meets_the_conditions_for_a_global_minimum():
    rng = np.random.default_rng(0)
    for _ in range(300):
        gradient, hessian, radius = problem(rng, rng.integers(1, 12))
        step = ball_step(gradient, hessian, radius)
        shift = -step @ (gradient + hessian @ step) / (step @ step)
        assert np.linalg.norm(step) <= radius * (1 + 1e-12)
        assert gradient + hessian @ step + shift * step == pytest.approx(0 * step, abs=1e-7)
        assert min(shift, np.linalg.eigvalsh(hessian)[0] + shift) > -1e-7
        assert shift * (radius - np.linalg.norm(step)) < 1e-7


def test_the_hard_case():
    step = ball_step(np.array([0.0, 1.0]), np.diag([-1.0, 1.0]), 2.0)
    assert (abs(step[0]), step[1]) == pytest.approx((np.sqrt(4 - 0.25), -0.5))


def test_a_flat_model_stays_put():
    assert not box_step(np.zeros(2), np.zeros((2, 2)), 1.0, -np.ones(2), np.ones(2)).any()


@pytest.mark.parametrize(("size", "ticks"), [(2, 120), (3, 25), (6, 5)])
def test_the_box_step_is_no_worse_than_brute_force(size, ticks):
    rng = np.random.default_rng(size)
    grid = np.array(list(itertools.product(np.linspace(0, 1, ticks), repeat=size)))
    for _ in range(40):
        gradient, hessian, radius = problem(rng, size)
        centre = np.clip(rng.uniform(-0.2, 1.2, size), 0, 1)
        step = box_step(1e-30 * gradient, 1e-30 * hessian, radius, -centre, 1 - centre)
        assert np.linalg.norm(step) <= radius * (1 + 1e-12)
        assert ((-centre <= step) & (step <= 1 - centre)).all()
        low, high = np.maximum(-centre, -radius), np.minimum(1 - centre, radius)
        tried = low + grid * (high - low)
        tried /= np.maximum(np.linalg.norm(tried, axis=1, keepdims=True) / radius, 1)
        assert value(step, gradient, hessian) <= value(tried, gradient, hessian).min() + 1e-9
