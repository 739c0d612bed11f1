"""The default rules under constraints whose optimum is known in closed form."""

import numpy as np
import pytest

from tobyqa import Float, Optimizer, minimize

SQUARE = {"x": Float(0, 1), "y": Float(0, 1)}


def search(constraint, seed, noise=0.0, drift=0.0):
    """The loss is least at (0.7, 0.7); on x + y ≤ 0.8, at (0.4, 0.4), where it is 0.18."""
    opt, rng = Optimizer(SQUARE, 30, seed), np.random.default_rng(seed)
    while opt.remaining:
        trial = opt.ask()
        x, y = trial.params.values()
        loss = (x - 0.7) ** 2 + (y - 0.7) ** 2 + drift * trial.number + noise * rng.normal()
        breach = constraint(x + y - 0.8, trial.number) + noise * rng.normal()
        opt.tell(trial, loss, constraints={"size": breach})
    summary = opt.summary()
    return np.array(list(summary.params.values())), summary.feasible


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("constraint", "noise", "drift", "within"),
    [
        (lambda g, t: g, 0, 0, 0.005),
        (lambda g, t: np.expm1(10 * g), 0, 0.05, 0.02),
        (lambda g, t: max(g, 0), 0, 0, 0.08),
        (lambda g, t: float(g > 0), 0, 0, 0.1),
        (lambda g, t: g, 0.02, 0, 0.08),
        (lambda g, t: g + 0.01 * (t - 29), 0, 0.05, 0.02),
    ],
    ids=["linear", "steep", "clipped", "flag", "noisy", "tightening"],
)
def test_the_answer_is_feasible_now_and_near_the_border(constraint, noise, drift, within, seed):
    point, feasible = search(constraint, seed, noise, drift)
    assert feasible and point.sum() <= 0.8 + 1e-9
    assert ((point - 0.7) ** 2).sum() < 0.18 + within


@pytest.mark.parametrize("noise", [0, 0.02])
def test_with_nothing_feasible_the_answer_comes_nearest_and_says_so(noise):
    point, feasible = search(lambda g, t: g + 1.0, 0, noise)
    assert not feasible and point.sum() < 0.15


@pytest.mark.parametrize(("border", "first"), [(0.8, 0.0), (0.8, np.nan), (-5.0, 0.0)])
def test_constraints_hold_without_bounds_too(border, first):
    extras = iter([first])

    def objective(x):
        return ((x - 0.7) ** 2).sum() + next(extras, 0.0), {"size": x.sum() - border}

    result = minimize(objective, [0.0, 0.0], budget=80)
    assert result.success and result.x.sum() <= border
    assert result.x == pytest.approx([border / 2] * 2, abs=0.15)
