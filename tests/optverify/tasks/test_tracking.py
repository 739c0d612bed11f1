import numpy as np
import pytest
from scipy.optimize import differential_evolution

from optverify.methods.registry import method_class
from optverify.tasks.base import Context
from optverify.tasks.tracking import standard
from optverify.tasks.tracking.problems import HELD_OUT, TUNING
from optverify.tasks.tracking.task import TrackingTask


def task(name, trials=16, repeat=0):
    problems, names = ("tuning", [*TUNING]) if name in TUNING else ("held-out", [*HELD_OUT])
    seed = names.index(name) + repeat * len(names)
    return TrackingTask.in_context(Context(trials), seed, {"problems": problems})


@pytest.mark.parametrize(
    ("function", "point", "least"),
    [
        (standard.hartmann, [0.114614, 0.555649, 0.852547], -3.86278),
        (standard.hartmann, [0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573], -3.32237),
        (standard.ackley, [0.5] * 4, 0),
        (standard.powell, [4 / 9] * 4, 0),
        (standard.rosenbrock, [0.8] * 3, 0),
        (standard.styblinski_tang, [0.2096466] * 2, -78.33233),
        (standard.levy, [0.55] * 4, 0),
    ],
)
def test_standard_functions_have_their_published_minima(function, point, least):
    assert function(np.array([point]))[0] == pytest.approx(least, abs=1e-4)


@pytest.mark.parametrize("name", ["hartmann-6", "circling-bowl-4", "trading-wells-2"])
def test_regret_is_counted_from_the_best_of_its_moment(name):
    found = task(name)
    for trial in 2, 11:
        best = differential_evolution(
            lambda x, trial=trial: found.problem.function(x.T, found.progress[trial]),
            [(0, 1)] * found.problem.size,
            seed=0,
            vectorized=True,
            updating="deferred",
            tol=1e-4,
            atol=1e-6,
            polish=False,
        )
        regret = found.observe(dict(enumerate(best.x)), trial)["regret"]
        assert regret == pytest.approx(0, abs=2e-3)


def test_the_unit_is_the_median_gap_and_the_first_trials_are_not_scored():
    found, rng = task("sliding-bowl-6", 400), np.random.default_rng(0)
    rows = [found.observe(dict(enumerate(rng.random(6))), trial) for trial in range(400)]
    regrets, losses = np.array([(row["regret"], row["loss"]) for row in rows]).T
    assert np.median(regrets) == pytest.approx(1, abs=0.1)
    assert np.std(losses - regrets - found.best / found.gap) == pytest.approx(0.05, rel=0.15)
    assert found.score(dict.fromkeys(range(6), 0.5))["mean_regret"] == regrets[15:].mean()


def test_a_seed_fixes_the_instance_and_the_sets_share_no_problem():
    point = dict.fromkeys(range(3), 0.4)
    first, again, other = (task("jumping-well-3", repeat=r).observe(point, 3) for r in (0, 0, 1))
    assert first == again != other
    assert not TUNING.keys() & HELD_OUT.keys()
    with pytest.raises(ValueError, match="trials must exceed 15"):
        task("jumping-well-3", trials=15)


def test_wdbo_goes_downhill():
    pytest.importorskip("wdbo_algo")
    method = method_class("wdbo")(np.array([0.1]), 100, 0)
    for trial in range(16):
        point = method.ask(trial)
        method.tell(point, trial, (point[0] - 0.7) ** 2)
    assert point[0] == pytest.approx(0.7, abs=0.2)
