from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from qmamba.evolution import restart, survival
from qmamba.evolution.population import Archive, Population


def labelled(costs, first=0):
    """Each point's one coordinate is its number."""
    return Population(np.arange(first, first + len(costs), 1.0)[:, None], np.array(costs, float))


def numbers(points):
    return points[:, 0].astype(int).tolist()


def test_direct_needs_a_strictly_better_child():
    after, displaced = survival.direct(labelled([2, 2, 2, np.inf]), labelled([1, 2, 3, 9], 4), None)
    assert numbers(after.points) == [4, 1, 2, 7]
    assert after.costs.tolist() == [1, 2, 2, 9]
    assert numbers(displaced) == [0, 3]


@pytest.mark.parametrize("dimension", [1, 3, 50])
def test_crowding_equals_a_plain_loop(dimension):
    rng = np.random.default_rng(dimension)
    parents, children = (Population(rng.random((37, dimension)), rng.random(37)) for _ in range(2))
    children.points[::3], children.costs[::3] = parents.points[::3], parents.costs[::3]
    points, costs, losers = parents.points.copy(), parents.costs.copy(), []
    for child, cost in zip(*children, strict=True):
        nearest = cdist([child], points).argmin()
        if cost < costs[nearest]:
            losers.append(points[nearest].copy())
            points[nearest], costs[nearest] = child, cost
    after, displaced = survival.crowding(parents, children, rng)
    assert (after.points == points).all()
    assert (after.costs == costs).all()
    assert (displaced == losers).all()


def mean_copies(rule, parents, children):
    rng, copies = np.random.default_rng(0), []
    for _ in range(2500):
        after, displaced = rule(labelled(parents), labelled(children, len(parents)), rng)
        survivors = numbers(after.points)
        assert after.costs.tolist() == [(parents + children)[k] for k in survivors]
        assert numbers(displaced) == [k for k in range(len(parents)) if k not in survivors]
        copies.append(np.bincount(survivors, minlength=2 * len(parents)))
    return np.mean(copies, axis=0)


def test_roulette_draws_by_weight_without_replacement():
    weights, expected = np.array([6, 0, 3, 1]) / 10, np.zeros(4)
    for first, second in permutations(range(4), 2):
        expected[[first, second]] += weights[first] * weights[second] / (1 - weights[first])
    np.testing.assert_allclose(mean_copies(survival.roulette, [-1, 5], [2, 4]), expected, atol=0.03)


def test_roulette_takes_any_success_before_a_failure():
    assert mean_copies(survival.roulette, [np.inf, 5], [2, np.inf]).tolist() == [0, 1, 1, 0]


def test_tournament_holds_independent_duels():
    ranks = np.array([0, 3, 1, 2])
    expected = 2 * ((4 - ranks) ** 2 - (3 - ranks) ** 2) / 16
    copies = mean_copies(survival.tournament, [1, 9], [2, 4])
    np.testing.assert_allclose(copies, expected, atol=0.04)


def test_dropping_the_worst_keeps_the_order():
    after, dropped = survival.drop_worst(labelled([3, 9, 1, np.inf, 2]), 3)
    assert (numbers(after.points), numbers(dropped)) == ([0, 2, 4], [1, 3])


def test_archive_forgets_its_oldest():
    archive, total = Archive(5, 1, None), 0
    for count in (0, 3, 4, 1, 12):
        archive.add(labelled([0] * count, total).points)
        total += count
        assert sorted(numbers(archive.points)) == list(range(total))[-5:]


def test_archive_can_forget_at_random():
    archive = Archive(1000, 1, np.random.default_rng(0))
    archive.add(labelled([0] * 2000).points)
    assert (archive.points < 1000).mean() == pytest.approx(np.exp(-1), abs=0.04)


def test_restart_rules():
    tight, wide = (np.tile([[0, 0], [side, side]], (4, 1)) for side in (0.035, 0.036))
    level, leaders, uneven = np.ones(8), np.array([5.0, 1, 4, 3, 1, 6, 7, 8]), np.arange(8.0)
    assert restart.points_converged(Population(tight, uneven), 1e-8)
    assert not restart.points_converged(Population(wide, level), 1e-8)
    assert restart.best_quarter_converged(Population(wide, leaders), 1e-8)
    assert not restart.best_quarter_converged(Population(tight, uneven), 1e-8)
    assert restart.points_and_costs_converged(Population(tight, level), 1e-8)
    assert not restart.points_and_costs_converged(Population(tight, leaders), 1e-8)
    assert not restart.points_and_costs_converged(Population(wide, level), 1e-8)


def test_stagnation_counts_from_the_last_improvement():
    stagnant = restart.Stagnant()
    assert [t for t in range(130) if stagnant(labelled([max(20 - t, 0)]), 1e-8)] == [70, 121]
