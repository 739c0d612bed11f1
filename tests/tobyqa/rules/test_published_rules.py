"""The two published rule sets do what their formulas say."""

import itertools

import numpy as np
import pytest
from scipy.optimize import rosen

import tobyqa
from tobyqa.vector_space import VectorSpace


def unbounded(rules, size=2, **options):
    return tobyqa.Optimizer(VectorSpace(np.zeros(size), None, 1.0), 99, rules=rules, **options)


def bowl(x):
    return float((x - 5) ** 2 @ np.arange(1, len(x) + 1))


def at_first_step(rules, rate, **options):
    opt = unbounded(rules, **options)
    while (trial := opt.ask()).kind != "step":
        opt.tell(trial, bowl(trial.params["x"]) + rate * trial.number)
    return opt, trial, opt._study.search.pending[trial.number].proposal


@pytest.mark.parametrize("rate", [-50, 0, 50])
@pytest.mark.parametrize(
    ("ratio", "accepted", "radius"),
    [(0.05, False, 0.5), (0.15, True, 1), (0.7, True, 1), (0.8, True, 2)],
)
def test_the_ratio_decides_whatever_the_drift(rate, ratio, accepted, radius):
    opt, trial, step = at_first_step("trust-region", rate)
    centre = opt.trials[step.centre]
    drifted = step.drift * (trial.number - centre.number)
    opt.tell(trial, centre.value + drifted - ratio * step.predicted)
    assert opt.recommend()["x"].tolist() == (trial if accepted else centre).params["x"].tolist()
    assert opt.rules.radius == pytest.approx(radius)


def test_linear_drift_changes_no_trust_region_proposal():
    def run(rate):
        clock = itertools.count()
        result = tobyqa.minimize(
            lambda x: rosen(x) + rate * next(clock),
            [0.1, 0.3, -1],
            [(-2, 2)] * 3,
            25,
            rules="trust-region",
        )
        return np.array([trial.params["x"] for trial in result.summary.trials])

    assert run(100) == pytest.approx(run(0), abs=1e-5)


def test_trust_region_solves_rosenbrock():
    assert rosen(tobyqa.minimize(rosen, [-1.2, 1], budget=300, rules="trust-region").x) < 1e-8


def test_cubic_probes_and_steps_as_published():
    opt, trial, _ = at_first_step("cubic", rate=1, noise=0.1)
    probes = np.array([t.params["x"] for t in opt.trials])
    assert probes.tolist() == [[0, 0], [2, 0], [-2, 0], [0, 2], [0, -2]]
    values = np.array([t.value for t in opt.trials])
    spread = np.ptp(values)
    kernel = 0.5 * (probes @ probes.T) ** 2 + np.eye(5) / ((spread / 4) ** 2 / 0.1**2)
    effects = np.column_stack([np.ones(5), probes, np.arange(5)])
    matrix = np.block([[kernel, effects], [effects.T, np.zeros((4, 4))]])
    slope = np.linalg.solve(matrix, np.append(values, np.zeros(4)))[6:8]
    assert trial.params["x"] == pytest.approx(-slope / np.sqrt(spread / 8 * np.linalg.norm(slope)))


@pytest.mark.parametrize(
    ("share", "noises", "accepted", "factor"),
    [(0, -2.2, False, 1.2), (0, -2.1, True, 1), (0.7, 0, True, 1), (0.8, 0, True, 0.5)],
)
def test_cubic_accepts_within_the_noise(share, noises, accepted, factor):
    opt, trial, step = at_first_step("cubic", rate=7, noise=0.1)
    weight, gain = opt.rules.weight, share * step.predicted + 0.1 * noises
    opt.tell(trial, opt.trials[0].value + 5 * step.drift - gain)
    assert opt.recommend()["x"].any() == accepted
    assert opt.rules.weight == pytest.approx(factor * weight)
    assert opt.rules.members == ([1, 2, 3, 4, 5] if accepted else [0, 2, 3, 4, 5])


@pytest.mark.parametrize(("stop", "calls"), [(True, 6), (False, 30)])
def test_cubic_stops_when_the_slope_is_lost_in_noise(stop, calls):
    rng = np.random.default_rng(0)
    result = tobyqa.minimize(
        lambda x: rng.normal(), [0, 0], budget=30, rules="cubic", noise=1, stop=stop
    )
    assert result.nfev == calls
