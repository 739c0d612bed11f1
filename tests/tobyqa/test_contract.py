"""What every rule set owes a user of `Optimizer`."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tobyqa import BudgetExhaustedError, Choice, Float, Int, Optimizer

SQUARE = {"a": Float(0, 1), "b": Float(0, 1)}
MIXED = {
    "lr": Float(1e-4, 1.0, log=True),
    "layers": Int(1, 6),
    "activation": Choice(["relu", "tanh", None]),
    "pinned": Float(2, 2),
}


def bowl(p):
    return (p["a"] - 0.3) ** 2 + 2 * (p["b"] - 0.65) ** 2


def mixed_loss(p):
    wrong = p["activation"] != "tanh"
    return (math.log10(p["lr"]) + 3) ** 2 / 4 + (p["layers"] - 5) ** 2 / 8 + wrong


def search(rules, value, time=lambda i: None, space=SQUARE, budget=24, **options):
    """`value` gets the parameters and the trial's number."""
    opt = Optimizer(space, budget, rules=rules, **options)
    while opt.remaining:
        trial = opt.ask()
        opt.tell(trial, value(trial.params, trial.number), time(trial.number))
    return opt


def points(opt):
    return np.array([list(trial.params.values()) for trial in opt.trials])


@pytest.mark.parametrize("rate", [0, 0.5, -0.5])
def test_finds_the_optimum_and_the_drift(rules, rate):
    summary = search(rules, lambda p, i: bowl(p) + rate * i).summary()
    assert bowl(summary.params) < 2e-3
    assert summary.drift == pytest.approx(rate, abs=2e-3)
    assert summary.value == pytest.approx(23 * rate, abs=0.02)
    truth = [bowl(trial.params) + 23 * rate for trial in summary.trials]
    assert summary.corrected == pytest.approx(truth, abs=0.04)


def test_maximising_mirrors_minimising(rules):
    low = search(rules, lambda p, i: bowl(p) + 0.1 * i, budget=12)
    high = search(rules, lambda p, i: -(bowl(p) + 0.1 * i), budget=12, maximize=True)
    assert high.recommend() == low.recommend()
    assert high.summary().drift == -low.summary().drift
    assert high.summary().value == -low.summary().value
    assert high.summary().corrected == pytest.approx(-low.summary().corrected)


@pytest.mark.parametrize(("scale", "offset"), [(1e-100, 0), (1e100, 0), (1e-3, 1e3), (1, -1e6)])
def test_scale_and_offset_of_the_values_do_not_matter(rules, scale, offset):
    summary = search(rules, lambda p, i: scale * (bowl(p) + 0.1 * i) + offset).summary()
    assert bowl(summary.params) < 2e-3
    assert summary.drift / scale == pytest.approx(0.1, abs=2e-3)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, 1e300, -1e300, 1e30, 1e9])
@pytest.mark.parametrize("which", [(0, 7, 13), (1, 2, 23)])
def test_bad_values_neither_poison_the_fit_nor_become_the_answer(rules, bad, which):
    opt = search(rules, lambda p, i: bad if i in which else bowl(p) + 0.05 * i, budget=30)
    assert len(opt.trials) == 30
    assert bowl(opt.recommend()) < 0.02
    assert opt.summary().drift == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("bad", [math.nan, 1e12])
def test_steers_away_from_a_failing_region(rules, bad):
    opt = search(rules, lambda p, i: bad if p["a"] < 0.35 else bowl(p), budget=30)
    assert opt.recommend()["a"] >= 0.35
    assert bowl(opt.recommend()) < bowl({"a": 0.5, "b": 0.5}) / 2
    assert (points(opt)[:, 0] < 0.35).mean() < 0.6


def test_says_so_when_every_trial_failed(rules):
    opt = search(rules, lambda p, i: math.nan, budget=12)
    assert all(trial.failed for trial in opt.trials)
    assert len(np.unique(points(opt), axis=0)) == 12
    with pytest.raises(RuntimeError, match="all 12 finished trials failed"):
        opt.recommend()


def test_one_good_trial_is_the_answer(rules):
    opt = search(rules, lambda p, i: 1.0 if i == 3 else math.nan, budget=12)
    assert opt.recommend() == opt.trials[3].params


@pytest.mark.parametrize(
    "value",
    [lambda p, i: 0, lambda p, i: 3.0 * i, lambda p, i: round(bowl(p), 1), lambda p, i: p["a"]],
    ids=["constant", "drift-only", "plateaus", "linear"],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_objectives_raise_nothing(rules, value):
    opt = search(rules, value, budget=30)
    assert ((points(opt) >= 0) & (points(opt) <= 1)).all()
    assert np.isfinite(opt.summary().corrected).all()


def test_mixed_space(rules):
    opt = search(rules, lambda p, i: mixed_loss(p) + 0.02 * i, space=MIXED, budget=40)
    for p in [trial.params for trial in opt.trials] + [opt.recommend()]:
        assert type(p["lr"]) is float and 1e-4 <= p["lr"] <= 1
        assert type(p["layers"]) is int and 1 <= p["layers"] <= 6
        assert p["pinned"] == 2
    assert mixed_loss(opt.recommend()) < 0.2


def test_repeats_are_avoided_while_there_is_room_and_labelled_after(rules):
    space = {"i": Int(0, 3), "c": Choice("xyz".partition("y"))}
    opt = search(rules, lambda p, i: (p["i"] - 1) ** 2 + (p["c"] != "z"), space=space, budget=20)
    seen = set()
    for trial in opt.trials:
        point = tuple(trial.params.values())
        assert (trial.kind == "repeat") == (point in seen)
        seen.add(point)
    assert len({tuple(trial.params.values()) for trial in opt.trials[:8]}) >= 7
    assert opt.recommend() == {"i": 1, "c": "z"}


def test_all_parameters_pinned(rules):
    space = {"a": Float(0.1, 0.1), "i": Int(3, 3), "c": Choice(["only"])}
    opt = search(rules, lambda p, i: 1 + 2 * i, space=space, budget=4)
    assert opt.recommend() == {"a": 0.1, "i": 3, "c": "only"}
    assert (opt.summary().drift, opt.summary().value) == pytest.approx((2, 7))


@pytest.mark.parametrize("start", [{"a": 0.0, "b": 1.0}, {"a": 1e-9, "b": 0.1}])
@pytest.mark.filterwarnings("error")
def test_a_start_on_or_near_a_bound_is_evaluated_unchanged(rules, start):
    opt = search(rules, lambda p, i: bowl(p), start=start)
    assert opt.trials[0].params == start
    assert len(np.unique(points(opt)[:5], axis=0)) == 5
    assert bowl(opt.recommend()) < 5e-3


def test_ranges_of_very_different_width(rules):
    space = {"a": Float(0, 1e-9), "b": Float(-1e9, 0)}

    def loss(p, i=0):
        return bowl({"a": p["a"] * 1e9, "b": p["b"] / 1e9 + 1})

    assert loss(search(rules, loss, space=space).recommend()) < 2e-3


@pytest.mark.parametrize("budget", [1, 2, 3])
def test_a_tiny_budget_warns_and_is_never_exceeded(rules, budget):
    with pytest.warns(UserWarning, match="no model step"):
        opt = search(rules, lambda p, i: bowl(p), budget=budget)
    assert set(opt.recommend()) == {"a", "b"}
    with pytest.raises(BudgetExhaustedError):
        opt.ask()


@pytest.mark.filterwarnings("error")
def test_earlier_results_count_towards_the_design_but_not_the_budget(rules):
    opt = Optimizer(SQUARE, 4, rules=rules)
    for a, b in np.random.default_rng(0).random((12, 2)):
        opt.add({"a": a, "b": b}, bowl({"a": a, "b": b}))
    opt.run(bowl)
    assert len(opt.trials) == 16
    assert "design" not in [trial.kind for trial in opt.trials]
    assert bowl(opt.recommend()) < 2e-3


def test_a_given_start_comes_first_even_after_earlier_results(rules):
    opt = Optimizer(SQUARE, 8, rules=rules, start={"a": 0.123})
    for a, b in np.random.default_rng(0).random((8, 2)):
        opt.add({"a": a, "b": b}, a)
    assert opt.ask().params == {"a": 0.123, "b": 0.5}
    assert opt.ask().params != {"a": 0.123, "b": 0.5}


@pytest.mark.parametrize("batch", [4, 10])
def test_pending_trials_are_distinct_and_may_be_told_in_any_order(rules, batch):
    opt, rng = Optimizer(SQUARE, 40, rules=rules), np.random.default_rng(0)
    while opt.remaining:
        trials = [opt.ask() for _ in range(batch)]
        assert len({tuple(np.round(list(t.params.values()), 7)) for t in trials}) == batch
        for i in rng.permutation(batch):
            opt.tell(trials[i], bowl(trials[i].params) + 0.1 * trials[i].number, trials[i].number)
    assert bowl(opt.recommend()) < 0.01
    assert opt.summary().drift == pytest.approx(0.1, abs=0.01)


def test_threads_share_an_optimizer(rules):
    opt = Optimizer(SQUARE, 24, rules=rules)

    def work(_):
        trial = opt.ask()
        opt.tell(trial, bowl(trial.params))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(24)))
    assert sorted(trial.number for trial in opt.trials) == list(range(24))


UNEVEN = np.cumsum(np.random.default_rng(1).exponential(size=24))


@pytest.mark.parametrize(
    ("time", "unit"),
    [
        (lambda i: 1.7e18 + 1e9 * UNEVEN[i], 1e9),
        (lambda i: 1e-9 * UNEVEN[i], 1e-9),
        (lambda i: datetime(2024, 3, 1, tzinfo=UTC) + timedelta(hours=UNEVEN[i]), 3600),
        (lambda i: np.datetime64("2024-03-01", "ns") + int(UNEVEN[i] * 60e9), 60),
    ],
    ids=["nanoseconds", "tiny", "datetime", "datetime64"],
)
def test_time_in_any_unit(rules, time, unit):
    summary = search(rules, lambda p, i: bowl(p) + 0.2 * UNEVEN[i], time).summary()
    assert bowl(summary.params) < 2e-3
    assert summary.drift * unit == pytest.approx(0.2, abs=5e-3)


def test_time_as_a_window(rules):
    opt = search(rules, lambda p, i: bowl(p) + 0.3 * (i // 5), lambda i: i // 5, budget=30)
    assert bowl(opt.recommend()) < 5e-3


def test_equal_times_give_no_drift(rules):
    summary = search(rules, lambda p, i: bowl(p), lambda i: 7).summary()
    assert bowl(summary.params) < 2e-3
    assert (summary.drift, summary.drift_error) == (0, math.inf)


def test_a_run_depends_on_its_seed_alone(rules):
    plain = search(rules, lambda p, i: bowl(p), budget=14, seed=3)
    watched, other = Optimizer(SQUARE, 14, 3, rules=rules), Optimizer(SQUARE, 14, 4, rules=rules)
    while watched.remaining:
        for opt in (watched, other):
            trial = opt.ask()
            opt.tell(trial, bowl(trial.params))
        watched.recommend()
        watched = pickle.loads(pickle.dumps(watched))
    assert watched.trials == plain.trials
