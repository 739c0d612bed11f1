"""Journals that release 0.1.0 wrote open whole, and can be continued."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from tobyqa import Choice, Float, Int, JournalError, Optimizer, minimize

SQUARE = {"a": Float(0, 1), "b": Float(0, 1)}
MIXED = {
    "rate": Float(1e-4, 1, log=True),
    "depth": Int(1, 6),
    "shape": Choice([(32, 32), 32, None, "wide", {"b": 1, "a": 2}]),
    "tags": Choice([{"red", "green", "blue"}, frozenset({"x", "y"})]),
    "pick": Choice([min, json.dumps, np.float64(0.5)]),
    "pinned": Float(2, 2),
}


@pytest.fixture
def copy(tmp_path):
    return lambda name: Path(shutil.copy(Path(__file__).parent / "journals" / name, tmp_path))


def bowl(p):
    return (p["a"] - 0.3) ** 2 + (p["b"] - 0.6) ** 2


def assert_whole(opt, text, space):
    """Against the file as plain JSON."""
    events = list(map(json.loads, text.splitlines()))[1:]
    stored = {e["number"]: e["params"] for e in events if "params" in e}
    told = [(e["number"], str(float(e["value"]))) for e in events if "value" in e]
    assert [(t.number, str(t.value)) for t in opt.trials[: len(told)]] == told
    found = {trial.number: trial.params for trial in opt.trials + opt.pending}
    for number, params in stored.items():
        for name, value in params.items():
            options = getattr(space[name], "options", None)
            assert found[number][name] == (options[value] if options else value)


def test_options_times_failures_and_pending_trials(copy):
    path = copy("mixed.jsonl")
    text, first = path.read_text(), datetime(2025, 3, 1, tzinfo=UTC)
    with Optimizer(MIXED, 20, 3, journal=path) as opt:
        assert_whole(opt, text, MIXED)
        assert opt.trials[3].time == first + timedelta(hours=3) and opt.remaining == 8
        assert path.read_text() == text
        trials = [opt.ask() for _ in range(3)]
        assert [trial.number for trial in trials] == [10, 13, 15]
        for trial in trials:
            opt.tell(trial, 2.0, first + timedelta(days=1))
    assert path.read_text().startswith(text)
    assert_whole(Optimizer(MIXED, 20, 3, journal=path), text, MIXED)


def test_a_restarted_run_keeps_its_answer_under_any_budget(copy):
    path = copy("restarted.jsonl")
    opened = [Optimizer(SQUARE, budget, 1, maximize=True, journal=path) for budget in (16, 900)]
    assert_whole(opened[0], path.read_text(), SQUARE)
    assert opened[0].recommend() == opened[1].recommend()
    assert bowl(opened[0].recommend()) < 1e-3


def test_the_published_rules_go_on_exactly(copy):
    path, unbroken = copy("trust-region.jsonl"), Optimizer(SQUARE, 16, rules="trust-region")
    unbroken.run(bowl)
    for budget in (13, 16):
        with Optimizer(SQUARE, budget, journal=path, rules="trust-region") as opt:
            opt.run(bowl)
    for ours, theirs in zip(opt.trials, unbroken.trials, strict=True):
        assert ours.params == pytest.approx(theirs.params, abs=1e-6)


def test_minimize(copy):
    path, calls = copy("minimize.jsonl"), []

    def fun(x):
        calls.append(x)
        return (x[0] - 1) ** 2 + (x[1] + 2) ** 2

    result = minimize(fun, [0, 0], [(None, None), (-3, 3)], budget=18, journal=path)
    assert len(result.summary.trials) == 15 + len(calls) <= 18
    assert result.x == pytest.approx([1, -2], abs=0.05)


def test_options_that_it_knows_by_order_alone_need_names_once(copy):
    path, same, negated = copy("lambdas.jsonl"), lambda x: x, lambda x: -x
    same.__qualname__ = negated.__qualname__ = "<lambda>"  # as at the top of a script

    def reopen(options):
        return Optimizer({"f": Choice(options), "a": Float(0, 1)}, 8, journal=path)

    with pytest.raises(JournalError, match=r"'f'.*names"):
        reopen([negated, same])
    reopen({"same": same, "negated": negated}).run(lambda p: p["f"](1 + p["a"]))
    trials = reopen({"negated": negated, "same": same}).trials
    assert [t.value for t in trials] == [t.params["f"](1 + t.params["a"]) for t in trials]
    assert len(trials) == 8
