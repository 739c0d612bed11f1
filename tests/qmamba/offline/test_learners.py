import itertools

import numpy as np
import pytest
import torch

from qmamba.actions import BINS, FEATURES, choices
from qmamba.offline import learner as learner_module
from qmamba.offline.imitation import Imitator, returns_to_go
from qmamba.offline.learner import DISCOUNT
from qmamba.offline.q_learning import START, binary, loss_terms
from qmamba.offline.qdt import relabelled
from qmamba.registry import OFFLINE, trainer, untrained
from qmamba.trajectories import Trajectories


def noise(algorithm, episodes, generations, seed=0):
    rng, shape = np.random.default_rng(seed), (episodes, generations)
    counts = choices(algorithm)
    return Trajectories(
        rng.random((*shape, FEATURES), np.float32),
        rng.integers(counts, size=(*shape, len(counts)), dtype=np.uint8),
        rng.random(shape, np.float32) / generations,
        np.ones((episodes, generations + 1)),
    )


def scrambled(method, algorithm):
    torch.manual_seed(0)
    learner = untrained(method, algorithm).requires_grad_(False)
    for weight in learner.parameters():
        weight.add_(0.2 * torch.randn_like(weight))
    return learner


def scores(learner, states, actions, rewards):
    """What training sees for each bin, with the prompt that acting uses."""
    states, actions, rewards = map(torch.as_tensor, (states, actions, rewards))
    if isinstance(learner, Imitator):
        return learner(1 - rewards.cumsum(1) + rewards, states, actions.long())
    return learner(states, actions.long()) + learner.bin_mask


def trained(method, data, **budget):
    *_, last = trainer(method)("alg0", data, checkpoints=1, **budget)
    return last


def test_tokens_are_five_binary_digits():
    assert binary(torch.tensor([0, 6, 15, START])).tolist() == [
        [int(digit) for digit in token] for token in ("00000", "00110", "01111", "11111")
    ]


def test_the_three_branches_equal_the_formula_entry_by_entry():
    data, counts = noise("alg1", 2, 3), choices("alg1")
    q = np.random.default_rng(1).normal(size=(2, 3, len(counts), BINS))
    errors = [], [], []
    for e, t, i, j in np.ndindex(q.shape):
        if j != data.actions[e, t, i]:
            errors[2].append(q[e, t, i, j])
        elif i + 1 < len(counts):
            errors[0].append(q[e, t, i, j] - q[e, t, i + 1, : counts[i + 1]].max())
        else:
            future = q[e, t + 1, 0, : counts[0]].max() if t < 2 else 0
            errors[1].append(q[e, t, i, j] - data.rewards[e, t] - DISCOUNT * future)
    tensors = torch.tensor(q), torch.tensor(data.actions).long(), torch.tensor(data.rewards)
    ours = loss_terms(*tensors, untrained("q-mamba", "alg1").bin_mask)
    np.testing.assert_allclose(ours, [np.mean(np.square(part)) for part in errors], rtol=1e-6)


def test_relabelled_returns_follow_their_recursion():
    rewards, values = np.random.default_rng(2).random((2, 5, 9)) * [[[0.2]], [[1.0]]]
    expected = rewards.copy()
    for t in reversed(range(8)):
        expected[:, t] += np.maximum(expected[:, t + 1], values[:, t + 1])
    rewards, values = torch.tensor(rewards), torch.tensor(values)
    np.testing.assert_allclose(relabelled(rewards, values), expected)
    np.testing.assert_allclose(relabelled(rewards, 0 * values), returns_to_go(rewards))


@pytest.mark.parametrize("method", OFFLINE)
def test_acting_picks_what_the_training_pass_would(method):
    learner, data = scrambled(method, "alg2"), noise("alg2", 3, 6)
    act = learner.actor(3, 6, np.random.default_rng(0))
    before = np.pad(data.rewards, ((0, 0), (1, 0)))
    actions = np.stack([act(data.states[:, t], before[:, t]) for t in range(6)], 1)
    assert (actions < choices("alg2")).all()
    seen = scores(learner, data.states, actions, data.rewards)
    expected = learner.decided(seen) if isinstance(learner, Imitator) else seen.argmax(-1)
    assert np.array_equal(actions, expected)


@pytest.mark.parametrize("method", OFFLINE)
def test_nothing_looks_at_the_future_or_at_other_episodes(method):
    learner = scrambled(method, "alg0")
    data, other = noise("alg0", 2, 6), noise("alg0", 2, 6, seed=1)
    other.states[0, :4] = data.states[0, :4]
    other.actions[0, :3], other.rewards[0, :3] = data.actions[0, :3], data.rewards[0, :3]
    other.actions[0, 3, 0] = data.actions[0, 3, 0]
    first, second = (
        scores(learner, run.states, run.actions, run.rewards)[0].flatten(0, 1)
        for run in (data, other)
    )
    known = 3 * 3 + 2  # up to the second parameter of the fourth generation
    torch.testing.assert_close(first[:known], second[:known])
    assert not torch.allclose(first[-1], second[-1])


class Trap:
    """Two generations, with bins 0 and 1. The best joint action is a needle that no single
    parameter's average points to, and in the first generation it pays only later."""

    needles = (1, 0, 1), (0, 1, 1)

    def step(self, generation, armed, action):
        needle = tuple(action) == self.needles[generation]
        bait = 0.08 * sum(a != b for a, b in zip(action, self.needles[generation], strict=True))
        if generation == 0:
            return needle, bait
        return armed, (0.9 if armed else 0.4) if needle else bait

    def state(self, generation, armed):
        return np.array([0, 0, 0, 1 - generation / 2, 0, 0, 0, 0, armed], np.float32)

    def play(self, policy):
        armed, rows = False, []
        for generation in range(2):
            state = self.state(generation, armed)
            action = policy(generation, state)
            armed, reward = self.step(generation, armed, action)
            rows.append((state, action, reward))
        return tuple(zip(*rows, strict=True))


@pytest.mark.parametrize("method", ["q-mamba", "q-transformer"])
def test_the_decomposed_update_finds_the_optimal_joint_action(method):
    trap = Trap()
    plans = itertools.product(itertools.product(range(2), repeat=3), repeat=2)
    runs = [trap.play(lambda generation, _, plan=plan: plan[generation]) for plan in plans]
    states, actions, rewards = (np.array(part) for part in zip(*runs, strict=True))
    best = actions[(rewards @ [1, DISCOUNT]).argmax()]
    by_average = [
        np.argmax([rewards[actions[:, 0, i] == j].sum() for j in range(2)]) for i in range(3)
    ]
    assert (by_average != best[0]).all()

    data = Trajectories(states, actions.astype(np.uint8), rewards.astype(np.float32), rewards)
    learner = trained(method, data, updates=1000, batch_size=64, seed=0)
    act = learner.actor(1, 2, np.random.default_rng(0))
    _, chosen, _ = trap.play(lambda _, state: act(state[None], np.zeros(1, np.float32))[0])
    assert np.array_equal(chosen, best)


@pytest.mark.parametrize("method", ["dt", "dema", "qdt", "qt"])
def test_imitators_follow_the_better_half_of_their_data(method):
    data = noise("alg0", 64, 2)
    good = np.arange(64) % 3 == 0  # the minority, so plain cloning would miss it
    data.actions[:] = np.where(good[:, None, None], [3, 12, 7], [9, 1, 14])
    data.rewards[:] = np.where(good, 0.5, 0.05)[:, None]
    learner = trained(method, data, updates=120, batch_size=32, seed=0)
    act = learner.actor(64, 2, np.random.default_rng(0))
    assert (act(data.states[:, 0], np.zeros(64, np.float32)) == [3, 12, 7]).all(1).mean() > 0.9


def test_training_repeats_with_its_seed_and_leaves_the_global_generator_alone():
    data, before = noise("alg0", 10, 4), torch.random.get_rng_state()
    first, again, other = (
        trained("q-mamba", data, updates=5, batch_size=4, seed=seed).places for seed in (1, 1, 2)
    )
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(before, torch.random.get_rng_state())


@pytest.mark.parametrize("method", OFFLINE)
def test_the_loss_keeps_to_the_learners_device(method):
    """torch's meta device stands in for a GPU: it too refuses to mix with the CPU's tensors."""
    learner, data = untrained(method, "alg1").to("meta"), noise("alg1", 2, 3)
    parts = data.states, data.actions.astype(int), data.rewards
    learner.loss(*(torch.as_tensor(part, device="meta") for part in parts)).backward()
    assert all(weight.grad.is_meta for weight in learner.parameters())


@pytest.mark.parametrize("method", OFFLINE)
def test_a_batch_in_pieces_gives_the_whole_batchs_gradient(method, monkeypatch):
    def gradient():
        model = scrambled(method, "alg0").requires_grad_()
        learner_module._add_gradient(model, noise("alg0", 7, 4), np.arange(7))
        return [weight.grad for weight in model.parameters()]

    whole = gradient()
    monkeypatch.setattr(learner_module, "TOKENS_AT_ONCE", 30)
    torch.testing.assert_close(gradient(), whole)


def test_a_loss_that_overflows_leaves_the_weights_finite():
    learner = trained(
        "q-mamba", noise("alg0", 4, 3), updates=3, batch_size=4, seed=0, last_weight=1e38
    )
    assert all(weight.isfinite().all() for weight in learner.parameters())
