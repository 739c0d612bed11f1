"""`run` tells an objective that cannot work from one that fails in places."""

import numpy as np
import pytest

from tobyqa import Float, Optimizer, minimize

SQUARE = {"a": Float(0, 1), "b": Float(0, 1)}


def bowl(p):
    return (p["a"] - 0.8) ** 2 + (p["b"] - 0.3) ** 2


def failing(error, where, calls):
    def objective(params):
        calls.append(params)
        if where(params, len(calls)):
            raise error
        return bowl(params)

    return objective


@pytest.mark.parametrize(
    ("error", "budget", "most"),
    [(FileNotFoundError("data"), 30, 5), (RuntimeError("no GPU"), 30, 10), (ValueError(), 7, 7)],
)
def test_an_objective_that_cannot_work_keeps_the_budget(tmp_path, error, budget, most):
    calls = []
    with pytest.raises(type(error)), Optimizer(SQUARE, budget, journal=tmp_path / "j") as opt:
        opt.run(failing(error, lambda p, i: True, calls))
    assert len(calls) == most
    opt = Optimizer(SQUARE, budget, journal=tmp_path / "j")
    assert (opt.remaining, opt.trials) == (budget, [])
    opt.run(bowl)
    assert [trial.failed for trial in opt.trials] == [False] * budget


@pytest.mark.parametrize(("error", "lost"), [(OSError("unmounted"), 0), (RuntimeError(), 5)])
def test_an_objective_that_breaks_later_keeps_the_rest(error, lost):
    opt, calls = Optimizer(SQUARE, 40, rules="trust-region"), []
    with pytest.raises(type(error)):
        opt.run(failing(error, lambda p, i: i > 10, calls))
    assert calls[-1] == calls[9]  # it had worked there
    assert opt.remaining == 30 - lost


@pytest.mark.parametrize("error", [FileNotFoundError("no output"), RuntimeError("diverged")])
@pytest.mark.parametrize("seed", range(3))
def test_failures_over_most_of_the_space_and_the_start_are_searched_round(error, seed):
    opt, calls = Optimizer(SQUARE, 30, seed), []
    opt.run(failing(error, lambda p, i: p["a"] < 0.6, calls))
    assert [trial.params for trial in opt.trials] == calls and len(calls) == 30
    assert [trial.failed for trial in opt.trials] == [p["a"] < 0.6 for p in calls]
    assert bowl(opt.recommend()) < 0.02


def test_an_objective_that_fails_half_of_the_time_is_run_to_the_end():
    opt, luck = Optimizer(SQUARE, 200, rules="trust-region"), np.random.default_rng(0).random(201)
    opt.run(failing(ConnectionError(), lambda p, i: luck[i] < 0.5, []))
    assert len(opt.trials) == 200


def test_a_trial_that_is_told_meanwhile_does_not_end_the_run():
    opt = Optimizer(SQUARE, 9)
    opt.run(lambda p: opt.tell(3, 7.0) or 0 if opt.pending[0].number == 3 else bowl(p))
    assert (len(opt.trials), opt.trials[3].value) == (9, 7)


def test_patience_can_be_raised():
    opt = Optimizer(SQUARE, 30, rules="trust-region")
    opt.run(failing(OSError(), lambda p, i: i < 20, []), patience=25)
    assert sum(trial.failed for trial in opt.trials) == 19


def test_minimize_stops_at_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        minimize(lambda x: float((tmp_path / "missing").read_text()), [0.0, 0.0])
