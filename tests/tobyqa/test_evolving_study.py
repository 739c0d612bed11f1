"""A study goes on when its space or budget changes, and takes results from outside the space."""

import csv
import io
import math

import pandas as pd
import pytest

from tobyqa import Choice, Float, Int, JournalError, Optimizer, Ordered

SPACE = {"a": Float(0, 1), "c": Choice(["x", "y", "z"])}


def loss(p):
    penalty = {"x": 0.5, "y": 0.0, "z": 1.0, "w": -0.5}[p["c"]]
    return (p["a"] - 1.3) ** 2 + penalty + (p.get("new", 0.0) - 0.5) ** 2


@pytest.fixture
def reopen(tmp_path):
    def opened(changes, budget=36, **options):
        return Optimizer(SPACE | changes, budget, journal=tmp_path / "j", **options)

    with opened({}, 14) as opt:
        opt.run(loss)
    return opened


@pytest.mark.parametrize(
    ("changes", "assume", "best"),
    [
        ({"a": Float(0, 2)}, None, {"a": 1.3, "c": "y"}),
        ({"a": Float(0.1, 0.3, log=True)}, None, {"a": 0.3, "c": "y"}),
        ({"a": Float(0.5, 0.5)}, None, {"a": 0.5, "c": "y"}),
        ({"a": Ordered([0.25, 0.5, 1.25])}, None, {"a": 1.25, "c": "y"}),
        ({"c": Choice(["w", "z", "y", "x"])}, None, {"a": 1, "c": "w"}),
        ({"c": Choice(["z", "x"])}, None, {"a": 1, "c": "x"}),
        ({"new": Float(0, 1)}, {"new": 0.0}, {"a": 1, "c": "y", "new": 0.5}),
    ],
    ids=["wider", "narrower", "pinned", "listed", "option-added", "option-removed", "parameter"],
)
def test_no_trial_is_lost_and_the_answer_is_in_todays_space(reopen, changes, assume, best):
    old = reopen({}).trials
    with reopen(changes, assume=assume) as opt:
        assert [t.params for t in opt.trials] == [t.params | (assume or {}) for t in old]
        assert opt.remaining == 22
        assert not opt.has_value or opt.space.admit(opt.recommend())
        opt.run(loss)
    again = reopen(changes)  # it remembers what was assumed
    assert again.trials == opt.trials and again.recommend() == opt.recommend()
    assert [t.value for t in again.trials] == [loss(t.params) for t in again.trials]
    assert again.recommend() == pytest.approx(best, abs=0.1)
    assert len(again.summary().corrected) == 36


def test_a_new_option_may_bring_a_parameter_without_any_assumption(reopen):
    opt = reopen({"c": Choice(["x", "y", "z", "w"]), "new": Float(0, 1, when={"c": "w"})})
    opt.run(loss)
    assert set(opt.recommend()) == {"a", "c", "new"}


def test_an_option_that_comes_back_finds_its_trials(reopen):
    reopen({"c": Choice(["x", "z"])}, 16).run(loss)
    assert reopen({}).recommend()["c"] == "y"


def test_a_removed_option_is_not_taken_for_a_similar_one(tmp_path):
    opt = Optimizer({"c": Choice([1, True, 5])}, 8, journal=tmp_path / "j")
    opt.run(lambda p: {"1": 0.0, "True": 2.0, "5": 1.0}[str(p["c"])])
    trials = Optimizer({"c": Choice([True, 5])}, 8, journal=tmp_path / "j").trials
    assert {t.value for t in trials if t.params["c"] is True} == {2}


def test_another_budget_or_seed_keeps_the_answer_and_the_rules(reopen, caplog):
    answer = reopen({}, 14).summary()
    for budget, seed in ((5, 0), (900, 7), (None, None)):
        summary = reopen({}, budget, seed=seed).summary()
        assert (summary.params, summary.value) == (answer.params, answer.value)
    unbroken = Optimizer(SPACE, 14)
    unbroken.run(loss)
    for budget in (17, 20):
        unbroken.budget = budget
        unbroken.run(loss)
        reopen({}, budget).run(loss)
    assert reopen({}).trials == unbroken.trials and not caplog.text


def test_a_worker_from_before_the_change_can_still_tell(reopen):
    old = reopen({})
    newer = reopen({"new": Float(0, 0.5)}, assume={"new": 0})
    trial = old.ask()
    newer.tell(newer.ask(), 1.0)
    old.tell(trial, 2.0)
    with pytest.raises(JournalError, match="another process has changed"):
        old.ask()
    assert [t.value for t in newer.trials[-2:]] == [1.0, 2.0]


def test_a_pending_trial_outside_the_space_is_told_but_not_handed_out(reopen):
    reopen({}).ask({"a": 0.9, "c": "x"})
    opt = reopen({"a": Float(0, 0.5)})
    assert opt.ask().number == 15
    opt.tell(14, -99.0)
    assert opt.trials[-1].params["a"] == 0.9


def test_results_from_outside_are_never_the_answer(rules, caplog):
    opt = Optimizer({"a": Float(0.5, 1, log=True), "c": Choice(["x", "y"])}, 12, rules=rules)
    for i, (a, c) in enumerate([(1.3, "y"), (1.1, "y"), (-1, "x"), (40, "x"), (1, "w")]):
        opt.add({"a": a, "c": c}, loss({"a": a, "c": c}), time=i)
    assert not opt.has_value and "'c' = 'w' is outside" in caplog.text
    for i in range(5, 17):
        trial = opt.ask()
        opt.tell(trial, loss(trial.params), time=i)
    assert opt.recommend() == pytest.approx({"a": 1, "c": "y"}, abs=0.02)
    assert opt.summary().value == pytest.approx(loss(opt.recommend()), abs=0.05)


TABLE = """\ufeffid, solver ,momentum,depth,loss,day,ms
1,sgd,0.9,3,0.5,2025-01-01,-2
2, adam,,12.0,0.25,2025-01-02,
,,,,,,
3,adam,0.1,2,,2025-01-04,1
"""


@pytest.mark.parametrize("read", [pd.read_csv, csv.DictReader])
def test_a_table_is_added_whole_or_not_at_all(read):
    space = {"solver": Choice(["sgd", "adam"]), "depth": Int(1, 8), "new": Int(0, 3)}
    space["momentum"] = Float(0, 1, when={"solver": "sgd"})
    opt = Optimizer(space, 9, assume={"new": 1})
    with pytest.raises(ValueError, match=r"row 4 .*'momentum'"):
        opt.add_table(read(io.StringIO(TABLE.replace("adam,0.1", "sgd,"))), "loss", "day")
    opt.add_table(read(io.StringIO(TABLE)), "loss", "day")
    assert [trial.params for trial in opt.trials] == [
        {"solver": "sgd", "depth": 3, "new": 1, "momentum": 0.9},
        {"solver": "adam", "depth": 12, "new": 1},
        {"solver": "adam", "depth": 2, "new": 1},
    ]
    assert [t.value for t in opt.trials] == pytest.approx([0.5, 0.25, math.nan], nan_ok=True)
    assert [t.time.day for t in opt.trials] == [1, 2, 4]
    copy = Optimizer(space, 9)
    copy.add_table(pd.DataFrame(opt.summary().table()), time="time")
    assert [(t.params, t.time) for t in copy.trials] == [(t.params, t.time) for t in opt.trials]
