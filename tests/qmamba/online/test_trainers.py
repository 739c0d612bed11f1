from itertools import islice

import numpy as np
import pytest
import torch
from scipy import stats

from qmamba.actions import FEATURES, PARAMETERS
from qmamba.controls import train_constant
from qmamba.feedback import Feedback, signals, train_feedback
from qmamba.online import policy_gradient
from qmamba.online.budget import plan_batches
from qmamba.online.gleet import GLEET, traced_returns, train_gleet
from qmamba.online.lde import LDE, train_lde
from qmamba.online.rlpso import RLPSO, train_rlpso
from qmamba.problems import Problem, bbob
from qmamba.rollout import rollout
from qmamba.schedule import Schedule, train_schedule
from qmamba.trajectories import Trajectories

TRAINERS = {
    "rlpso": train_rlpso,
    "lde": train_lde,
    "gleet": train_gleet,
    "constant": train_constant,
}
LINEAR = {"schedule": train_schedule, "feedback": train_feedback}


class Quiz:
    """Stands in for Alg1's episodes. Sigma should be 12 and the pairing 3; F1 follows the state."""

    def __init__(self, algorithm, problems, seeds, generations):
        self.high = np.array(seeds) % 2 == 1
        self.generations = generations

    def run(self, actor):
        states = np.full((len(self.high), self.generations, FEATURES), 0.5, np.float32)
        states[:, :, 8] = self.high[:, None]
        bins = np.stack([actor(states[:, t], None) for t in range(self.generations)], axis=1)
        misses = abs(bins[..., 2] - 12) + 3 * (bins[..., 1] != 3)
        misses += abs(bins[..., 4] - np.where(self.high, 12, 3)[:, None])
        return Trajectories(states, bins, (1 - misses / 30) / self.generations, None)


@pytest.mark.parametrize("method", TRAINERS)
def test_the_right_actions_are_learned(method, monkeypatch):
    monkeypatch.setattr(policy_gradient, "Episodes", Quiz)
    budget = {"generations": 2, "episodes": 1200, "checkpoints": 1, "seed": 0}
    (controller,) = TRAINERS[method]("alg1", [None], **budget)
    low, high = Quiz("alg1", None, [0, 1], 2).run(controller.actor(2, 2, None)).actions[:, -1]
    assert low[1] == high[1] == 3
    assert [low[2], high[2]] == pytest.approx([12, 12], abs=1)
    if method == "rlpso":  # whose network learns slowly, since its reward makes it greedy
        assert high[4] >= low[4] + 2
    elif method != "constant":
        assert [low[4], high[4]] == pytest.approx([3, 12], abs=2)


class Ramp(Quiz):
    """Sigma should rise from 2 to 13 as time runs out."""

    def run(self, actor):
        states = np.full((len(self.high), self.generations, FEATURES), 0.5, np.float32)
        elapsed = np.arange(self.generations) / self.generations
        states[:, :, 3] = 1 - elapsed
        bins = np.stack([actor(states[:, t], None) for t in range(self.generations)], axis=1)
        return Trajectories(states, bins, -abs(bins[..., 2] - (2 + 11 * elapsed / 0.75)) / 50, None)


@pytest.mark.parametrize("method", LINEAR)
def test_a_ramp_is_learned(method, monkeypatch):
    monkeypatch.setattr(policy_gradient, "Episodes", Ramp)
    budget = {"generations": 4, "episodes": 3000, "checkpoints": 1, "seed": 0}
    (controller,) = LINEAR[method]("alg1", [None], **budget)
    (bins,) = Ramp("alg1", None, [0], 4).run(controller.actor(1, 4, None)).actions
    assert bins[:, 2] == pytest.approx([2, 5.7, 9.3, 13], abs=1.5)


def test_a_schedule_interpolates_its_knots_and_sees_only_the_time():
    schedule, states = Schedule("alg0"), np.random.default_rng(0).random((1, 50, 9), np.float32)
    knots = torch.nn.init.normal_(schedule.slopes).detach()[:, 1, 0]
    expected = np.interp(np.sqrt(1 - states[0, :, 3]), np.linspace(0, 1, len(knots)), knots)
    np.testing.assert_allclose(schedule(states)[0][0, :, 1, 0].detach(), expected, atol=1e-5)


def test_feedback_follows_the_rate_of_success_and_bears_a_collapsed_population():
    state, means = np.zeros((2, FEATURES), np.float32), None
    for generation in range(400):
        state[:, 8] = generation % 5 == 0, 0
        found, means = signals(state, means)
    assert means[:, 1] == pytest.approx([0.2, 0], abs=0.02) and np.abs(found).max() <= 3


@pytest.mark.parametrize("method", TRAINERS)
def test_training_on_a_real_function_removes_more_error(method):
    sphere = [Problem("sphere", 10, lambda points: np.square(points).sum(axis=1), 0.0)]
    checkpoints = TRAINERS[method](
        "alg0", sphere, generations=5, episodes=180, checkpoints=1, seed=0
    )
    (trained,) = checkpoints
    before, after = (
        rollout(controller, sphere * 30, range(30), 5).perf.mean()
        for controller in (type(trained)("alg0"), trained)
    )
    assert after > before + 0.1


@pytest.mark.parametrize("method", TRAINERS)
def test_a_seed_fixes_the_result_even_of_a_tiny_budget(method):
    def learned(seed):
        budget = {"generations": 2, "episodes": 9, "checkpoints": 2, "seed": seed}
        _, last = TRAINERS[method]("alg2", [bbob(15)], **budget)
        return torch.cat([tensor.flatten() for tensor in last.state_dict().values()])

    assert torch.equal(learned(0), learned(0))
    assert not torch.equal(learned(0), learned(1))


@pytest.mark.parametrize(("episodes", "checkpoints"), [(1, 1), (2, 5), (50, 3), (600, 7)])
def test_the_budget_is_met_exactly_and_shared_evenly(episodes, checkpoints):
    sizes = {"episodes": episodes, "checkpoints": checkpoints, "batch_size": 12, "group_size": 4}
    planned = list(plan_batches("abc", **sizes, rng=np.random.default_rng(0)))
    spent = [sum(map(len, batches)) for batches in planned]
    assert (len(spent), sum(spent)) == (checkpoints, episodes)
    assert np.ptp(spent) <= 1
    groups = {
        p for batches in planned for b in batches for p in zip(b.problems, b.seeds, strict=True)
    }
    assert len(groups) == sum(b.groups.max() + 1 for batches in planned for b in batches)
    assert np.ptp([sum(problem == name for problem, _ in groups) for name in "abc"]) <= 1


def test_exploration_noise_is_standard_mirrored_and_persistent():
    stream = policy_gradient.exploration_noise(3, (4000,), 10, np.random.default_rng(0))
    noise = np.array(list(islice(stream, 11)))
    assert (noise[:, 0] == -noise[:, 1]).all()
    assert stats.kstest(noise[10, 2], "norm").pvalue > 0.01
    assert np.mean(noise[0, 0] * noise[10, 0]) == pytest.approx(np.exp(-1), abs=0.04)


def test_traced_returns_are_the_true_ones_if_the_critic_is_right():
    rewards = np.random.default_rng(0).random((2, 27))
    true = np.stack([rewards[:, t:] @ 0.999 ** np.arange(27 - t) for t in range(27)], axis=1)
    np.testing.assert_allclose(traced_returns(rewards, true), true)


def test_choices_are_drawn_with_their_stated_probabilities():
    torch.manual_seed(0)
    policy = RLPSO("alg1")
    outputs = torch.randn(policy.offset.shape)
    drawn = policy.draw(outputs.expand(8000, -1, -1), torch.randn(8000, *outputs.shape))
    variants = drawn[:1].repeat(5, 1)
    variants[:, 1] = torch.arange(5)
    stated = policy.log_probability(outputs.expand(5, -1, -1), variants).softmax(dim=0)
    np.testing.assert_allclose(drawn[:, 1].long().bincount() / 8000, stated, atol=0.02)


@pytest.mark.parametrize("kind", [RLPSO, LDE, GLEET, Schedule, Feedback])
@pytest.mark.parametrize("algorithm", PARAMETERS)
def test_acting_equals_reading_whole_episodes_and_only_an_explorer_draws(kind, algorithm):
    torch.manual_seed(0)
    policy, rng = kind(algorithm), np.random.default_rng(0)
    for weight in policy.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    states = rng.random((20, 4, FEATURES), np.float32)
    explored, acted = (
        np.stack([actor(states[:, t], None) for t in range(4)], axis=1)
        for actor in (policy.exploring().actor(20, 4, rng), policy.actor(20, 4, rng))
    )
    assert (acted == policy.mode(policy(states)[0].detach())).all()
    assert 0.3 < (explored != acted).sum(-1).mean() <= 3
    assert ((explored >= 0) & (explored < policy.choices)).all()
