import numpy as np
import pytest
from scipy import stats

from qmamba.evolution import genetic, repair, sampling
from qmamba.evolution.differential import (
    ANY,
    ARCHIVED,
    BEST,
    OTHER,
    SELF,
    binomial,
    exponential,
    mutants,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def donor_weights(donors, archived, rng, f1=0.5, f2=0.125):
    """Parents, archive and best are unit vectors, so a mutant shows what it was made of."""
    unit = np.eye(6 + archived + 1)
    parts = unit[:6], unit[6:-1], unit[-1]
    return np.stack([mutants(donors, *parts, f1, f2, rng) for _ in range(1500)])


@pytest.mark.parametrize(
    "donors", [(SELF, OTHER, OTHER, OTHER, OTHER), (SELF, OTHER, ARCHIVED, OTHER, ARCHIVED)]
)
def test_other_members_are_distinct_and_uniform(donors, rng):
    weights = donor_weights(donors, 0, rng)
    assert (np.sort(weights, axis=2) == [-0.5, -0.125, 0, 0, 0.125, 0.5, 1]).all()
    assert (weights.argmax(axis=2) == np.arange(6)).all()
    for weight in (0.5, -0.5, 0.125, -0.125):
        shares = (weights == weight).mean(axis=0)[:, :6]
        np.testing.assert_allclose(shares, (1 - np.eye(6)) / 5, atol=0.04)


def test_best_archive_and_union_come_from_where_they_should(rng):
    mean = donor_weights((BEST, ARCHIVED, SELF, ANY, SELF), 4, rng, f2=0.25).mean(axis=0)
    expected = np.hstack([0.025 - 0.75 * np.eye(6), np.full((6, 4), 0.15), np.ones((6, 1))])
    np.testing.assert_allclose(mean, expected, atol=0.02)


@pytest.mark.parametrize("rate", [0.0, 0.4, 1.0])
def test_binomial_takes_its_rate_and_one_more(rate, rng):
    taken = binomial(np.zeros((5000, 5)), np.ones((5000, 5)), rate, rng)
    assert taken.sum(axis=1).min() >= 1
    np.testing.assert_allclose(taken.mean(axis=0), rate + (1 - rate) / 5, atol=0.025)


@pytest.mark.parametrize("dimension", [1, 2, 6])
@pytest.mark.parametrize("rate", [0.0, 0.7, 1.0])
def test_exponential_takes_one_geometric_run(dimension, rate, rng):
    taken = exponential(np.zeros((5000, dimension)), np.ones((5000, dimension)), rate, rng)
    starts = range(max(dimension - 1, 1))
    expected = [
        np.mean([rate ** (j - s + 1) if s <= j else 0 for s in starts]) for j in range(dimension)
    ]
    np.testing.assert_allclose(taken.mean(axis=0), expected, atol=0.025)
    assert (np.diff(taken, prepend=0) == 1).sum(axis=1).max() <= 1


@pytest.mark.parametrize(
    ("pairing", "expected"),
    [
        (genetic.ADJACENT_INDICES, [[0, 1], [2, 3]]),
        (genetic.OPPOSITE_INDICES, [[0, 2], [1, 3]]),
        (genetic.OPPOSITE_RANKS, [[4, 0], [2, 3]]),
        (genetic.ADJACENT_RANKS, [[4, 2], [0, 3]]),
    ],
)
def test_pairings(pairing, expected, rng):
    assert genetic.pairs(pairing, np.array([3.0, 5, 2, 4, 1]), rng).tolist() == expected


def test_random_pairs_swap_coordinates_and_copy_the_odd_one_out(rng):
    parents = rng.random((7, 2000))
    pairs = genetic.pairs(genetic.RANDOM, np.zeros(7), rng)
    children = genetic.multipoint(parents, pairs, 0.3, rng)
    (odd,) = set(range(7)) - set(pairs.ravel())
    assert (children[odd] == parents[odd]).all()
    assert (np.sort(children[pairs], axis=1) == np.sort(parents[pairs], axis=1)).all()
    assert (children[pairs] != parents[pairs]).mean() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("index", [1, 2, 3])
def test_simulated_binary_and_polynomial_follow_their_formulas(index):
    x = np.random.default_rng(1).uniform(-5, 5, (2, 50))
    u, power = np.random.default_rng(0).random((2, 50)), 1 / (index + 1)
    q = np.where(u[0] <= 0.5, (2 * u[0]) ** power, (2 - 2 * u[0]) ** -power)
    crossed = genetic.simulated_binary(x, np.array([[0, 1]]), index, np.random.default_rng(0))
    np.testing.assert_allclose(crossed, x.mean(axis=0) + [[-1], [1]] * q * (x[1] - x[0]) / 2)
    down, up = x + ((2 * u) ** power - 1) * (x + 5), x + (1 - (2 - 2 * u) ** power) * (5 - x)
    mutated = genetic.polynomial(x, index, np.random.default_rng(0))
    np.testing.assert_allclose(mutated, np.where(u <= 0.5, down, up))


def test_gaussian_sigma_is_absolute(rng):
    moved = genetic.gaussian(np.full((100, 50), 3.0), 0.4, rng)
    assert stats.kstest(moved.ravel(), stats.norm(3, 0.4).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (repair.CLIP, [5, -5, 5, 5, -2]),
        (repair.WRAP, [-4, 3, -2, 5, -2]),
        (repair.MIRROR, [4, -3, -2, 5, -2]),
        (repair.HALVE, [3, -2, 3, 5, -2]),
    ],
)
def test_repairs(rule, expected, rng):
    children = np.array([[6.0, -7, 18, 5, -2]])
    assert repair.repair(rule, children, np.ones((1, 5)), rng).tolist() == [expected]


def test_redraw_touches_only_what_is_outside(rng):
    children = np.tile([9.0, 2.0], (1000, 1))
    repair.repair(repair.REDRAW, children, np.ones((1000, 2)), rng)
    assert (children[:, 1] == 2).all()
    assert stats.kstest(children[:, 0], stats.uniform(-5, 10).cdf).pvalue > 0.01


@pytest.mark.parametrize("dimension", [1, 2, 7, 300])
def test_unscrambled_halton_is_scipys(dimension):
    ours = sampling.radical_inverses(99, sampling._primes(dimension), np.ones(dimension, np.int64))
    np.testing.assert_allclose(ours, stats.qmc.Halton(dimension, scramble=False).random(99))


def test_scrambled_halton_is_more_even_than_chance_and_never_repeats(rng):
    def discrepancy(sample):
        return np.mean([stats.qmc.discrepancy(sample(250, 10, rng) / 10 + 0.5) for _ in range(5)])

    assert discrepancy(sampling.halton) < 0.7 * discrepancy(sampling.uniform)
    assert not np.isin(sampling.halton(50, 3, rng), sampling.halton(50, 3, rng)).any()
