"""The local phase alone, through the public interface."""

import pickle

import numpy as np
import pytest
from scipy.optimize import lsq_linear, rosen

import tobyqa
from tobyqa.rules.adaptive import Adaptive
from tobyqa.rules.adaptive.local.phase import Local
from tobyqa.rules.base import Domain, Observation

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")


class LocalOnly(Adaptive):
    def __init__(self, domain, rng):
        super().__init__(domain, rng)
        self.phase = Local(domain, rng, self.record)

    def _after_local(self, local):
        return None


def bowl(x):
    return float(np.arange(1, len(x) + 1) @ (x - 0.3) ** 2)


def solve(objective, x0, budget, drift=lambda t: 0.0, noise=0.0, **options):
    """The result and the points queried."""
    rng, queried = np.random.default_rng(1), []

    def observed(x):
        queried.append(x)
        return objective(x) + drift(len(queried) - 1) + noise * rng.normal()

    result = tobyqa.minimize(observed, x0, budget=budget, rules=LocalOnly, catch=False, **options)
    return result, np.array(queried)


def open_rules(n, budget=100):
    infinite = np.full(n, np.inf)
    domain = Domain(np.zeros(n), -infinite, infinite, np.asarray, tuple(range(n)), budget)
    return LocalOnly(domain, np.random.default_rng(0))


def drive(rules, objective, count, clock=float):
    """The points asked for, one at a time."""
    points = []
    for i in range(count):
        proposal = rules.propose(np.empty((0, len(rules.domain.start))))
        rules.observe(Observation(proposal.point, clock(i), objective(proposal.point), proposal))
        points.append(proposal.point)
    return np.array(points)


@pytest.mark.parametrize(("n", "budget"), [(1, 20), (3, 40), (12, 120)])
def test_noise_free_quadratic_is_solved_to_high_accuracy(n, budget):
    result, _ = solve(bowl, np.full(n, 2.0), budget)
    assert result.x == pytest.approx(0.3, abs=1e-5)


def test_fifty_dimensions():
    result, _ = solve(bowl, np.zeros(50), 160)
    assert bowl(result.x) < 1e-3 * bowl(np.zeros(50))


@pytest.mark.parametrize("slope", [0.0, 5.0, -5.0])
def test_rosenbrock_is_solved_whatever_the_linear_drift(slope):
    result, _ = solve(rosen, [-1.2, 1.0], 150, drift=lambda t: slope * t)
    assert result.x == pytest.approx(1.0, abs=1e-4)
    assert result.drift == pytest.approx(slope, abs=1e-6)
    assert result.fun == pytest.approx(slope * 149, abs=1e-4)


def test_rotated_ill_conditioned_quadratic():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    root = np.logspace(0, 3, 4)[:, None] * rotation
    result, _ = solve(lambda x: np.sum((root @ (x - 1)) ** 2), np.zeros(4), 150)
    assert result.x == pytest.approx(1.0, abs=1e-4)


@pytest.mark.parametrize(
    ("scale", "offset", "slope"), [(1, 0, 3.0), (1e-90, 0, 0), (1e90, 0, 0), (1, 1e4, 0)]
)
def test_early_queries_ignore_affine_drift_and_the_units_of_the_values(scale, offset, slope):
    x0 = [-1.2, 0.7, 0.4]
    _, plain = solve(rosen, x0, 20)
    _, changed = solve(lambda x: scale * rosen(x) + offset, x0, 20, drift=lambda t: slope * t)
    assert changed == pytest.approx(plain, abs=1e-5)


def test_early_queries_ignore_the_unit_of_time():
    in_steps, in_seconds = (
        drive(open_rules(3), rosen, 20, clock) for clock in (float, lambda i: 3600.0 * i)
    )
    assert in_seconds == pytest.approx(in_steps, abs=1e-5)


@pytest.mark.parametrize(
    "drift",
    [lambda t: 0.1 * t, lambda t: np.sin(t / 8), lambda t: 3.0 * (t > 40)],
    ids=["linear", "wave", "jump"],
)
def test_answer_lies_below_the_noise_under_drift(drift):
    result, _ = solve(bowl, np.full(3, 1.5), 120, drift, noise=0.02)
    assert bowl(result.x) < 0.01


def test_drift_is_reported_with_an_honest_error():
    result, _ = solve(bowl, np.full(3, 1.5), 80, lambda t: 0.1 * t, noise=0.05)
    assert abs(result.drift - 0.1) < 4 * result.drift_error < 0.02


def test_a_moving_minimum_is_followed():
    rules, steps = open_rules(2, budget=0), iter(range(200))
    drive(rules, lambda x: bowl(x - 0.005 * next(steps)), 200)
    assert rules.estimate().point == pytest.approx(1.3, abs=0.1)


def test_a_restart_leaves_a_poor_basin():
    def wells(x):
        return (x[0] ** 2 - 1) ** 2 + 0.3 * x[0] + x[1] ** 2

    best, _, poor = np.sort(np.roots([4, 0, -4, 0.3]))
    for budget, expected in ((50, poor), (500, best)):
        result, _ = solve(wells, [1.0, 0.2], budget, lambda t: 0.05 * t, scale=0.6)
        assert result.x == pytest.approx([expected, 0], abs=1e-3)


@pytest.mark.parametrize("upper", [1.0, np.inf])
def test_minimum_on_the_bounds(upper):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(6, 4))
    target = matrix @ [-1, 0.5, 2, 0.2]
    expected = lsq_linear(matrix, target, (0, upper), method="bvls").x
    result, queried = solve(
        lambda x: np.sum((matrix @ x - target) ** 2), np.full(4, 0.5), 80, bounds=[(0, upper)] * 4
    )
    assert expected.min() == 0
    assert result.x == pytest.approx(expected, abs=1e-4)
    assert ((queried >= 0) & (queried <= upper)).all()


@pytest.mark.parametrize("bad", [np.nan, 1e30])
def test_failures_next_to_the_minimum(bad):
    def fenced(x):
        return bad if x[0] < 0.25 else bowl(x)

    result, _ = solve(fenced, np.full(3, 0.6), 100)
    assert fenced(result.x) < 1e-6


@pytest.mark.parametrize("bad", [np.nan, 1e30])
def test_failures_at_random(bad):
    rng = np.random.default_rng(0)
    result, _ = solve(lambda x: bad if rng.random() < 0.25 else bowl(x), np.full(3, 2.0), 100)
    assert bowl(result.x) < 1e-6


def test_a_minimum_beyond_a_failing_region_is_not_returned():
    result, _ = solve(lambda x: np.nan if x[0] < 0.5 else bowl(x), np.full(2, 2.0), 100)
    assert 0.5 <= result.x[0] < 0.6


def test_a_huge_jump_in_level_is_survived():
    result, _ = solve(rosen, [-1.2, 1.0], 250, drift=lambda t: 1e7 * (t > 15))
    assert rosen(result.x) < 1e-3


@pytest.mark.parametrize("objective", [lambda x: 1.0, lambda x: x[0], lambda x: -(x @ x)])
def test_flat_and_unbounded_objectives_keep_everything_finite(objective):
    result, queried = solve(objective, np.ones(2), 120)
    assert np.isfinite(queried).all()
    assert objective(result.x) <= objective(np.ones(2))


@pytest.mark.parametrize("budget", range(1, 9))
def test_tiny_budgets_return_nothing_worse_than_the_start(budget):
    result, _ = solve(bowl, np.full(2, 2.0), budget)
    assert bowl(result.x) <= bowl(np.full(2, 2.0))


def test_equal_times():
    rules = open_rules(3)
    drive(rules, bowl, 40, clock=lambda i: 0.0)
    estimate = rules.estimate()
    assert estimate.point == pytest.approx(0.3, abs=1e-5)
    assert (estimate.drift, estimate.drift_error) == (0, np.inf)


def test_pending_points_stay_apart_and_may_return_in_any_order():
    rules, rng, out = open_rules(3), np.random.default_rng(0), []
    for time in range(300):
        while len(out) < 5:
            out.append(rules.propose(np.array([p.point for p in out]).reshape(-1, 3)))
        assert len({proposal.point.tobytes() for proposal in out}) == 5
        done = out.pop(rng.integers(5))
        rules.observe(Observation(done.point, time, bowl(done.point) + 0.1 * time, done))
    assert rules.estimate().point == pytest.approx(0.3, abs=1e-4)


@pytest.mark.parametrize("count", [12, 2000])
def test_results_brought_along_replace_the_design(count):
    rules = open_rules(3)
    for time, point in enumerate(np.random.default_rng(0).uniform(-2, 2, (count, 3))):
        rules.observe(Observation(point, time, bowl(point) + 0.5 * time, None))
    assert rules.propose(np.empty((0, 3))).kind != "design"
    estimate = rules.estimate()
    assert bowl(estimate.point) < 0.5
    assert estimate.offsets == pytest.approx(0.5 * (np.arange(count) - count + 1), rel=0.1, abs=0.5)


def test_integers_and_choices():
    space = {"a": tobyqa.Float(-1, 1), "b": tobyqa.Int(1, 20), "c": tobyqa.Choice(["x", "y", "z"])}
    optimizer = tobyqa.Optimizer(space, 100, rules=LocalOnly)
    optimizer.run(lambda p: (p["a"] - 0.3) ** 2 + (p["b"] - 7) ** 2 / 50 + (p["c"] != "y"))
    assert optimizer.recommend() == {"a": pytest.approx(0.3, abs=1e-3), "b": 7, "c": "y"}
    seen = set()
    for trial in optimizer.trials:
        assert (tuple(trial.params.values()) in seen) == (trial.kind == "repeat")
        seen.add(tuple(trial.params.values()))


def test_neither_estimates_nor_pickling_change_the_run():
    plain, watched = open_rules(2, budget=300), open_rules(2, budget=300)
    for time in range(160):
        points = []
        for rules in (plain, watched):
            points.append(drive(rules, bowl, 1, clock=lambda _, now=time: now)[0])
        assert np.array_equal(*points)
        watched.estimate()
        watched = pickle.loads(pickle.dumps(watched)) if time % 7 == 0 else watched
