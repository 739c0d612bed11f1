import numpy as np
import pytest

from qmamba.neuroevolution import TASKS, control_problem

gymnasium = pytest.importorskip("gymnasium")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # gymnasium's own loading leaves MuJoCo's log behind


def gymnasium_return(task, point, steps):
    world = gymnasium.make(TASKS[task].environment, **TASKS[task].options)
    seen, _ = world.reset(seed=1)
    first, second = np.split(point.reshape(-1) / 50, [(len(seen) + 1) * 64])
    first, second, total = first.reshape(-1, 64), second.reshape(65, -1), 0.0
    for _ in range(steps):
        hidden = np.maximum(seen @ first[:-1] + first[-1], 0)
        seen, reward, *_ = world.step(np.tanh(hidden @ second[:-1] + second[-1]))
        total += reward
    return total


@pytest.mark.parametrize(
    ("task", "dimension"), [("HalfCheetah", 1542), ("Hopper", 963), ("Ant", 2312)]
)
@pytest.mark.parametrize(("reach", "steps"), [(5, 200), (40, 40)])  # the second thrashes about
def test_the_cost_is_minus_gymnasiums_return(task, dimension, reach, steps, tmp_path):
    problem = control_problem(task, steps)
    assert problem.dimension == dimension
    points = np.random.default_rng(0).uniform(-reach, reach, (2, dimension))
    costs = problem.evaluate(points)
    assert not list(tmp_path.iterdir())
    expected = [-gymnasium_return(task, point, steps) for point in points]
    assert costs == pytest.approx(expected, abs=1e-4)
    assert problem.evaluate(points[:1]) == costs[:1]


@pytest.mark.parametrize(("task", "steps", "message"), [("Dog", 5, "Dog"), ("Ant", 0, "steps")])
def test_bad_input_is_named(task, steps, message):
    with pytest.raises(ValueError, match=message):
        control_problem(task, steps)
