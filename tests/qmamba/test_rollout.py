from dataclasses import astuple, replace

import numpy as np
import pytest
import torch
from scipy.optimize import minimize

from qmamba.actions import ALGORITHMS, PARAMETERS
from qmamba.controls import ConstantControl, RandomControl
from qmamba.problems import TEST, TRAINING, VALIDATION, Problem, bbob
from qmamba.rollout import Episodes, actor_for, rollout

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)
the_papers = pytest.mark.parametrize("algorithm", PARAMETERS)


def sphere(points):
    return np.square(points - 1).sum(axis=1)


def same(first, second):
    return all(np.array_equal(*pair) for pair in zip(astuple(first), astuple(second), strict=True))


def test_the_split_is_the_papers():
    assert sorted(TRAINING + VALIDATION + TEST) == list(range(1, 25))
    dimensions = {f: bbob(f).dimension for f in TEST}
    assert dimensions == {2: 5, 3: 5, 5: 50, 6: 5, 7: 20, 8: 10, 9: 10, 10: 10}


def test_the_optimum_is_the_least_cost():
    found = minimize(bbob(1).evaluate, np.zeros(50))
    assert found.fun == pytest.approx(bbob(1).optimum, abs=1e-6)


@the_papers
def test_rewards_are_the_shares_of_the_first_error_removed(algorithm):
    done = rollout(RandomControl(algorithm), [bbob(13), bbob(15)], [0, 1], 20)
    np.testing.assert_allclose(done.rewards, -np.diff(done.errors) / done.errors[:, :1], atol=1e-6)
    np.testing.assert_allclose(done.rewards.sum(axis=1), done.perf, atol=1e-6)
    assert (done.rewards >= 0).all()
    assert (done.perf > 0.2).all()


@the_papers
def test_a_log_reward_is_a_tenth_for_each_decade_down_to_the_tolerance(algorithm):
    problem = Problem("sphere", 2, sphere, 0.0, tolerance=1e-4)
    usual, logged = (
        rollout(ConstantControl(algorithm), [replace(problem, log_reward=flag)], [0], 100)
        for flag in (False, True)
    )
    assert np.array_equal(usual.errors, logged.errors) and usual.errors[0, -1] < 1e-4
    decades = -np.diff(np.log10(logged.errors.clip(min=1e-4)))
    np.testing.assert_allclose(logged.rewards, decades / 10, atol=1e-3)


@every_algorithm
def test_an_episode_depends_on_its_own_seed_alone(algorithm):
    control = ConstantControl(algorithm)
    together = rollout(control, [bbob(13), bbob(15), bbob(15)], [7, 7, 8], 6)
    assert same(together[1:2], rollout(control, [bbob(15)], [7], 6))
    assert not same(together[1:2], together[2:])


def test_the_record_holds_what_the_actor_saw_and_did():
    actor, calls = actor_for(RandomControl("alg1"), [0, 1], 5), []

    def watched(states, rewards):
        calls.append((states, rewards, actor(states, rewards)))
        return calls[-1][-1]

    episodes = Episodes("alg1", [bbob(15)] * 2, [0, 1], 5)
    done = episodes.run(watched)
    states, rewards, bins = (np.stack(part, axis=1) for part in zip(*calls, strict=True))
    assert (done.states == states).all()
    assert (done.actions == bins).all()
    assert (rewards == np.pad(done.rewards, [(0, 0), (1, 0)])[:, :-1]).all()
    assert bbob(15).evaluate(np.array(episodes.best_points)).tolist() == episodes.best_costs
    assert same(done, rollout(RandomControl("alg1"), [bbob(15)] * 2, [0, 1], 5))


def test_random_control_is_uniform_over_the_valid_bins():
    control = RandomControl("alg2")
    bins = control.actor(8000, 1, np.random.default_rng(0))(None, None)
    for column, count in zip(bins.T, control.choices, strict=True):
        np.testing.assert_allclose(np.bincount(column) / 8000, [1 / count] * count, atol=0.02)


@pytest.mark.parametrize("cost", [lambda x: sphere(x) - 1000, lambda x: 1e-30 * sphere(x)])
def test_without_an_optimum_neither_sign_nor_unit_matters(cost):
    plain, other = (
        rollout(RandomControl("alg0"), [Problem("f", 4, f)], [0], 20) for f in (sphere, cost)
    )
    np.testing.assert_allclose(other.states, plain.states, atol=1e-6)
    np.testing.assert_allclose(other.rewards, plain.rewards, atol=1e-6)
    assert plain.rewards.min() >= 0
    assert 0 < plain.rewards.sum() < 1


def scribbling(points):
    costs = sphere(points)
    points[:] = np.nan
    return costs


def failing_where(failure):
    return lambda points: np.where(points[:, 0] < 0.5, failure, sphere(points))


def masked(points):
    return np.ma.array(failing_where(-1)(points), mask=points[:, 0] < 0.5)


SOLVABLE = {
    "masked": masked,
    "list of masked": lambda points: list(masked(points)),
    "list of masked arrays": lambda points: list(masked(points)[:, None]),
    "masked among objects": lambda points: np.fromiter(masked(points), object),
    "tensor": lambda points: torch.tensor(sphere(points), requires_grad=True),
    "nan": failing_where(np.nan),
    "infinite": failing_where(np.inf),
    "minus infinite": failing_where(-np.inf),
    "huge": failing_where(np.finfo(float).max),
    "scribbling": scribbling,
    "list": lambda points: sphere(points).tolist(),
}
HOPELESS = {
    "constant": lambda points: np.ones(len(points)),
    "always nan": lambda points: np.full(len(points), np.nan),
    "both extremes": lambda points: np.finfo(float).max * np.sign(points[:, 0]),
}


def run_sanely(algorithm, problem, generations=15):
    if algorithm == "shade":
        problem = replace(problem, budget=60 * generations)
    episodes = Episodes(algorithm, [problem], [0], generations)
    done = episodes.run(actor_for(RandomControl(algorithm), [0], generations))
    assert 0 <= done.states.min() <= done.states.max() <= 1 + 1e-6
    assert (
        0 <= done.rewards.min() <= done.rewards.sum() <= (1.3 if algorithm == "shade" else 1 + 1e-6)
    )
    return episodes, done


@every_algorithm
@pytest.mark.parametrize("name", SOLVABLE)
def test_hostile_objectives_are_still_minimised(algorithm, name):
    episodes, _ = run_sanely(algorithm, Problem(name, 2, SOLVABLE[name]))
    assert 0 <= episodes.best_costs[0] < 0.02
    assert sphere(np.array(episodes.best_points)) == episodes.best_costs


@every_algorithm
@pytest.mark.parametrize("name", HOPELESS)
def test_hopeless_objectives_earn_nothing(algorithm, name):
    episodes, done = run_sanely(algorithm, Problem(name, 2, HOPELESS[name]))
    assert not done.rewards.any()
    assert (episodes.best_costs[0] == np.inf) == (name == "always nan")


def test_an_episode_recovers_from_a_first_population_that_all_failed():
    failures = iter([np.nan])
    episodes, done = run_sanely("alg0", Problem("late", 2, lambda x: sphere(x) + next(failures, 0)))
    assert done.errors[0, 0] == np.inf
    assert episodes.best_costs[0] < 0.1


@every_algorithm
@pytest.mark.parametrize(("dimension", "generations"), [(1, 15), (2000, 3)])
def test_any_dimension(algorithm, dimension, generations):
    _, done = run_sanely(algorithm, Problem("sphere", dimension, sphere, 0.0), generations)
    assert done.perf[0] > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bbob(25), "1 to 24"),
        (lambda: Problem("f", 0, sphere), "dimension"),
        (lambda: Problem("f", 2, sphere, np.nan), "optimum"),
        (lambda: Episodes("alg3", [bbob(15)], [0], 5), "alg3"),
        (lambda: Episodes("alg0", [bbob(15)], [0], 0), "generations"),
        (lambda: Episodes("alg0", [bbob(15)], [0, 1], 5), "a seed for each"),
        (lambda: Episodes("alg0", [bbob(15)], [-1], 5), "negative"),
        (lambda: Episodes("alg0", [bbob(15)], [0], 5, population=3), "population"),
        (lambda: Episodes("alg1", [bbob(15)], [0], 5, population=10), "only alg0"),
        (lambda: Episodes("alg0", [Problem("f", 2, np.sum)], [0], 5), "one cost for each"),
        (lambda: Episodes("alg0", [Problem("f", 1, lambda x: 1j * x[:, 0])], [0], 5), "real"),
        (lambda: Problem("f", 2, sphere, tolerance=0), "tolerance"),
        (lambda: Episodes("alg0", [bbob(15)], [0], 5).step(np.array([[0, 0, 16]])), "below"),
        (lambda: Episodes("alg0", [bbob(15)], [0], 5).step(np.array([[0, -1, 0]])), "at least 0"),
        (lambda: Episodes("alg0", [bbob(15)], [0], 5).step(np.zeros((1, 3))), "integers"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
