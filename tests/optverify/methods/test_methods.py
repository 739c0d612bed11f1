import numpy as np
import pybobyqa
import pytest

from optverify.methods.registry import METHODS, method_class

START = np.array([0.2, 0.3])


def bowl(point):
    return float(((point - 0.65) ** 2).sum())


def run(name, loss, budget, peek=False):
    quick = {"initial": 8} if "initial" in METHODS[name].settings.model_fields else {}
    quick |= {"acquisition": "EI"} if name == "gp-bo" else {}
    method = method_class(name)(START, budget, 5, **quick)
    for trial in range(budget):
        point = method.ask(trial)
        method.tell(point, trial, loss(point, trial))
        if peek and trial:
            method.recommend()
    return method


@pytest.mark.filterwarnings("ignore:Clip non-finite")
@pytest.mark.parametrize("name", [name for name in METHODS if name != "wdbo"])
def test_every_method_keeps_the_contract_through_failed_trials(name):
    def loss(point, trial):
        return np.nan if trial in (0, 9) else bowl(point)

    method, again = run(name, loss, 12), run(name, loss, 12, peek=True)
    points = np.array(method.points)
    np.testing.assert_allclose(points[0], START)
    np.testing.assert_array_equal(points, again.points)
    assert points.min() >= 0 and points.max() <= 1
    assert bowl(method.recommend()) < bowl(START) / 2 or name == "start"
    np.testing.assert_array_equal(method.recommend(), again.recommend())


@pytest.mark.parametrize(
    ("name", "rate"),
    [
        *(("random-detrended", 0.3), ("tobyqa-trust-region", 0.3), ("tobyqa", 0.3)),
        *(("gp-time", 0.1), ("botorch-time", 0.05)),
    ],
)
def test_methods_that_know_time_see_through_drift_that_fools_random_search(name, rate):
    def loss(point, trial):
        return bowl(point) + rate * trial

    assert bowl(run(name, loss, 18).recommend()) < bowl(run("random", loss, 18).recommend()) / 2


@pytest.mark.parametrize("budget", [8, 13, 20])
def test_quadratic_dfo_answers_as_py_bobyqa_does_at_that_budget(budget):
    def rough(point):
        return bowl(point) + 0.02 * np.sin(90 * point).sum()

    method = method_class("quadratic-dfo")(START, 20, 0)
    for trial in range(budget):
        method.tell(method.ask(trial), trial, rough(method.ask(trial)))
    direct = pybobyqa.solve(
        rough,
        START,
        bounds=([0, 0], [1, 1]),
        npt=5,
        rhobeg=0.25,
        maxfun=budget,
        objfun_has_noise=True,
    )
    np.testing.assert_allclose(method.recommend(), direct.x)
