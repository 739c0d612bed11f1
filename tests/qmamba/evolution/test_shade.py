from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from qmamba.evolution import shade_kernels
from qmamba.evolution.shade import ShadeEpisode
from qmamba.evolution.shade_kernels import CR, DRAWS, F
from qmamba.problems import Problem, bbob

MIDDLE = [8] * 6


def trials(axes, rotated, cr, count=4000):
    rng = np.random.default_rng(0)
    points, memory = rng.uniform(-1, 1, (count, 4)), np.tile([0.3, cr], (2, 1, 1))
    draws, controls = rng.random((count, DRAWS + 4)), (0.1, 0.0, 0.0, rotated, 0.0)
    made, settings = shade_kernels.make_trials(
        points, points[:0], axes, memory, controls, 100.0, draws
    )
    return made - points, settings


def test_f_and_cr_follow_their_distributions():
    _, settings = trials(np.eye(4), 0.0, 0.5)
    cauchy, f = stats.cauchy(0.3, 0.1), settings[:, F]
    assert np.mean(f == 1) == pytest.approx(cauchy.sf(1) / cauchy.sf(0), abs=0.01)
    inside = (cauchy.cdf(f[f < 1]) - cauchy.cdf(0)) / (cauchy.cdf(1) - cauchy.cdf(0))
    assert stats.kstest(inside, "uniform").pvalue > 0.01
    assert stats.kstest(settings[:, CR], stats.norm(0.5, 0.1).cdf).pvalue > 0.01


def test_a_rotated_trial_takes_the_same_step_but_along_the_axes():
    axes = stats.ortho_group.rvs(4, random_state=0)
    whole, _ = trials(axes, 0.0, 9.0)
    np.testing.assert_allclose(trials(axes, 1.0, 9.0)[0], whole, atol=1e-12)
    for rotated, basis in (0.0, np.eye(4)), (1.0, axes):
        single = trials(axes, rotated, -9.0)[0] @ basis.T
        taken = abs(single) > 1e-12
        assert (taken.sum(axis=1) == 1).all()
        np.testing.assert_allclose(single[taken], (whole @ basis.T)[taken], atol=1e-12)


def test_the_memory_takes_the_means_weighted_by_gain():
    costs, tried = np.array([9.0, 9, 9, np.inf]), np.array([8.0, 6, 10, 5])
    gains = shade_kernels.select(np.zeros((4, 1)), costs, np.ones((4, 1)), tried)
    assert (costs.tolist(), gains.tolist()) == ([8, 6, 9, 5], [1 / 3, 1, 0, 0])
    memory, settings = (
        np.zeros((2, 2, 2)),
        np.array([[0.2, 0.1, 0], [0.6, 0.9, 0], *[[1, 1, 1]] * 2]),
    )
    shade_kernels.adapt(memory, np.ones((2, 2)), settings, gains)
    np.testing.assert_allclose(memory[0, -1], [(0.04 + 3 * 0.36) / 2, 0.7])
    assert not memory[1].any()


def test_the_budget_is_spent_evenly_and_rewards_are_decades():
    episode = ShadeEpisode(replace(bbob(13), budget=5000), 0, 5)
    first, total = episode.progress.error, 0
    for k in range(1, 6):
        total += episode.step(MIDDLE)
        assert 0 <= episode.progress.evaluations - 1000 * k < len(episode.population.costs) + 5
    assert episode.progress.evaluations == 5000
    assert 10 * total == pytest.approx(np.log10(first / episode.progress.error))


def test_every_parameter_has_an_effect_and_the_population_can_grow_again():
    def after(*decisions):
        episode = ShadeEpisode(replace(bbob(15), budget=4000), 0, 8)
        for bins in decisions:
            episode.step(bins)
        return episode.population

    changed = [[*MIDDLE[:k], 11, *MIDDLE[k + 1 :]] for k in range(7)]
    assert len({after(bins[:6]).points.tobytes() for bins in changed}) == 7
    small, large = [0, *MIDDLE[1:]], [12, *MIDDLE[1:]]
    assert len(after(small, large).costs) > 3 * len(after(small).costs)


def test_a_converged_population_starts_again():
    late = []

    def sphere(points):
        late.extend(points[:, 0])
        return 1 + (points**2).sum(axis=1)

    episode = ShadeEpisode(Problem("sphere", 2, sphere, budget=10_000), 0, 1)
    episode.step([3, *MIDDLE[1:]])
    assert episode.progress.best_cost < 1 + 1e-11
    assert np.abs(late[5000:]).max() > 3
