import numpy as np
import pytest

from optverify.tasks.base import Context
from optverify.tasks.landscapes import problems as landscapes
from optverify.tasks.landscapes.task import LandscapeTask


def case(drift="none", problem="bowl"):
    seed = list(landscapes.TUNING).index(problem)
    return LandscapeTask.in_context(Context(scenario=drift), seed, {"problems": "tuning"})


def test_no_problem_is_both_tuned_on_and_held_out():
    tuning = landscapes.TUNING | landscapes.TUNING_LARGE
    assert not tuning.keys() & (landscapes.HELD_OUT | landscapes.HELD_OUT_LARGE).keys()


@pytest.mark.parametrize("problem", ["car", "coco-f7", "face", "wells"])
def test_regret_is_positive_and_one_at_the_median(problem):
    made = case(problem=problem)
    regrets = [made.regret(x) for x in np.random.default_rng(0).random((400, len(made.start)))]
    assert min(regrets) >= 0
    assert np.median(regrets) == pytest.approx(1, abs=0.25)


def test_linear_drift_adds_one_and_leaves_the_noise_alone():
    point = dict.fromkeys("abcdef", 0.4)
    added = [case("linear").observe(point, i) - case().observe(point, i) for i in range(30)]
    assert added == pytest.approx(np.linspace(0, 1, 30))
