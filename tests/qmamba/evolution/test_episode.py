import numpy as np
import pytest
from scipy.spatial.distance import cdist

from qmamba.actions import PARAMETERS, choices
from qmamba.evolution.distances import mean_pairwise_distance
from qmamba.evolution.episode import Episode
from qmamba.evolution.population import union
from qmamba.problems import Problem, bbob


def middle(algorithm):
    return [count // 2 for count in choices(algorithm)]


@pytest.mark.parametrize("shape", [(1, 3), (10, 1), (33, 5), (65, 50), (10, 2312)])
@pytest.mark.parametrize("scale", [1, 1e-12])
def test_pairwise_distance_is_scipys(shape, scale):
    points = 4 + scale * np.random.default_rng(0).random(shape)
    expected = cdist(points, points).mean()
    assert mean_pairwise_distance(points) == pytest.approx(expected, rel=1e-5, abs=0)


@pytest.mark.parametrize("algorithm", PARAMETERS)
def test_features_follow_their_definitions(algorithm):
    problem, seen = bbob(15), []

    def watched(points):
        assert np.abs(points).max() <= 5
        seen.extend(zip(problem.evaluate(points), points.tolist(), strict=True))
        return problem.evaluate(points)

    episode = Episode(algorithm, Problem("watched", 5, watched), 0, 30)
    worst, bests, diagonal = max(seen)[0], [], 10 * np.sqrt(5)
    rng = np.random.default_rng(0)
    for t in range(30):
        x, y = union(episode.populations)
        assert (y == problem.evaluate(x)).all()
        best, best_point = min(seen)
        bests.append(best)
        capped = np.minimum(y, worst)
        expected = [
            np.mean(capped - best) / (worst - best),
            cdist(x, x).mean() / diagonal,
            capped.std() / np.where(np.arange(len(y)) < len(y) // 2, worst, best).std(),
            (30 - t) / 30,
            (t - bests.index(best)) / 30,
            cdist(x, [x[y.argmin()]]).mean() / diagonal,
            np.mean(capped - y.min()) / (worst - best),
            cdist(x, [best_point]).mean() / diagonal,
            t > 0 and best < bests[-2],
        ]
        np.testing.assert_allclose(episode.state(), expected, rtol=1e-5)
        episode.step(rng.integers(choices(algorithm)).tolist())
    assert episode.progress.evaluations == len(seen)


@pytest.mark.parametrize(
    ("algorithm", "population", "sizes"),
    [
        ("alg0", None, [[100], [55], [10]]),
        ("alg0", 7, [[7], [7], [7]]),
        ("alg1", None, [[50, 200], [30, 200], [10, 200]]),
        ("alg2", None, [[200, 100, 100, 100], [66, 100, 43, 60], [10, 100, 20, 20]]),
    ],
)
def test_population_sizes_at_the_start_middle_and_end(algorithm, population, sizes):
    episode = Episode(algorithm, bbob(15), 0, 2, population)
    for t, expected in enumerate(sizes):
        if t:
            episode.step(middle(algorithm))
        assert [len(costs) for _, costs in episode.populations] == expected


def test_alg1_starts_its_first_island_around_one_point():
    near, far = (points for points, _ in Episode("alg1", bbob(15), 0, 5).populations)
    assert cdist(near[:1], near).max() < cdist(near[:1], far).min()


@pytest.mark.parametrize("algorithm", PARAMETERS)
def test_every_bin_of_every_parameter_has_its_own_effect(algorithm):
    def outcome(bins):
        episode = Episode(algorithm, bbob(15), 0, 1000)
        episode.step(bins)
        return union(episode.populations).points.tobytes()

    base = middle(algorithm)
    for k, (name, count) in enumerate(PARAMETERS[algorithm].items()):
        outcomes = {outcome([*base[:k], j, *base[k + 1 :]]) for j in range(count)}
        assert len(outcomes) == count, name


def test_sharing_copies_each_sources_best_over_the_worst():
    def costs_after(sources):
        episode = Episode("alg2", bbob(15), 0, 10**6)
        episode.step(middle("alg2")[:-4] + sources)
        return [sorted(costs) for _, costs in episode.populations]

    alone, sources = costs_after([0, 1, 2, 3]), [1, 0, 0, 2]
    expected = [sorted([*alone[k][:-1], alone[j][0]]) for k, j in enumerate(sources)]
    assert costs_after(sources) == expected


def test_a_spent_island_is_sampled_afresh():
    episode = Episode("alg1", bbob(15), 0, 100)
    points, costs = episode.populations[1]
    points[:], costs[:] = episode.progress.best_point, episode.progress.best_cost
    best = episode.progress.best_cost
    episode.step([0] * 9 + [1])
    assert episode.populations[1].points.std(axis=0).min() > 2.5
    assert episode.progress.best_cost <= best
