import json
import math
import os
from datetime import UTC, datetime, timedelta

import pytest

from tobyqa import Choice, Float, Int, JournalError, Optimizer

SPACE = {"a": Float(1e-3, 1, log=True), "i": Int(0, 9), "f": Choice([min, lambda *x: 1])}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder" / "study.jsonl"


def reopen(path, budget=20, space=SPACE, **options):
    return Optimizer(space, budget, journal=path, **{"rules": "trust-region"} | options)


def tell(opt, trial):
    p, number = trial.params, trial.number
    value = {2: math.nan, 9: math.inf}.get(number, abs(p["a"] - 0.1) + p["f"](p["i"], 3) + number)
    opt.tell(trial, value, datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=number))


def advance(opt, count):
    for _ in range(count):
        tell(opt, opt.ask())
    return opt


def story(opt):
    return [(t.number, t.params, t.kind, repr(t.value), t.time) for t in opt.trials]


def test_a_kill_anywhere_loses_nothing_and_changes_nothing(rules, path):
    whole = advance(reopen(path, 12, rules=rules), 12)
    content = path.read_bytes()
    ends = [i + 1 for i, byte in enumerate(content) if byte == ord("\n")]
    for cut in [0, 5, 40, ends[0], ends[4] - 1, ends[7], ends[18] - 9, ends[21] + 1, ends[-1]]:
        path.write_bytes(content[:cut])
        with reopen(path, 12, rules=rules) as opt:
            advance(opt, opt.remaining)
        assert story(opt) == story(whole)
        assert opt.recommend() == whole.recommend()
        assert path.read_bytes() == content


def test_parallel_trials_and_supplied_results_resume_exactly(rules, path):
    def begin(opt):
        opt.add({"a": 0.5, "i": 1, "f": min}, 2.0, datetime(2023, 12, 31, tzinfo=UTC))
        for _ in range(3):
            first, _, third = opt.ask(), opt.ask(), opt.ask()
            tell(opt, third)
            tell(opt, first)
        return opt

    unbroken = begin(reopen(None, rules=rules))
    begin(reopen(path, rules=rules))
    resumed = reopen(path, rules=rules)
    out = unbroken.pending
    assert resumed.pending == out and resumed.remaining == 20 - 6
    tell(resumed, out[0])  # its worker lived on
    assert [resumed.ask(), resumed.ask()] == out[1:]
    tell(unbroken, out[0])
    assert story(advance(resumed, 4)) == story(advance(unbroken, 4))


def test_other_rules_or_rounding_keep_every_trial(rules, path, caplog):
    old = advance(reopen(path, radius=0.21), 11)
    unfinished = old.ask()
    new = reopen(path, rules=rules, seed=5)
    assert "All its 12 trials are used" in caplog.text
    assert story(new) == story(old) and new.ask() == unfinished
    tell(new, unfinished)
    assert advance(new, 3).trials[-3].kind != "design"

    caplog.clear()
    copy = path.with_name("copy.jsonl")
    copy.write_bytes(path.read_bytes())
    assert story(advance(reopen(copy, rules=rules, seed=5), 5)) == story(advance(new, 5))
    assert not caplog.text


def test_the_budget_may_change(rules, path):
    advance(reopen(path, 10, rules=rules), 10)
    assert reopen(path, 4, rules=rules).remaining == 0
    longer = reopen(path, 13, rules=rules)
    assert len(advance(longer, longer.remaining).trials) == 13


def test_the_file_is_strict_versioned_json(path):
    advance(reopen(path), 10)
    records = [json.loads(line, parse_constant=pytest.fail) for line in path.open()]
    assert (records[0]["format"], records[0]["version"]) == ("tobyqa-journal", 2)
    assert [record["event"] for record in records[1:]] == ["ask", "tell"] * 10


def test_a_journal_of_version_1_opens(path):
    path.parent.mkdir()
    path.write_text(
        '{"format": "tobyqa-journal", "version": 1, "maximize": false, "space": {"a": {"type": '
        '"Int", "low": 0, "high": 9, "log": false}, "c": {"type": "Choice", "options": ["\'x\'", '
        '"None"]}}}\n'
        '{"event": "ask", "number": 0, "kind": "design", "params": {"a": 7, "c": 1}}\n'
        '{"event": "tell", "number": 0, "value": 0.5, "time": null}\n'
    )
    opt = reopen(path, space={"c": Choice(["x", None]), "a": Int(0, 9)})
    assert opt.recommend() == {"a": 7, "c": None}


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (str, {"space": SPACE | {"a": Int(0, 8)}}, "'a' must be a whole number"),
        (str, {"space": SPACE | {"new": Int(0, 8)}}, "no value is given for .'new'.*assume="),
        (str, {"space": {"a": SPACE["a"], "f": SPACE["f"]}}, "stop searching .'i'., pin it"),
        (str, {"maximize": True}, "maximize=False"),
        (lambda text: text.replace('"version": 2', '"version": 3'), {}, "version 3"),
        (lambda text: text.replace('"tell"', '"te', 1), {}, "line 3 .* is damaged"),
        (lambda text: text.replace('"number": 1', '"number": 7', 1), {}, "line 4 .* is damaged"),
        (lambda text: "lr,loss\n0.1,2\n", {}, "not a tobyqa journal"),
        (lambda text: "notes with no newline", {}, "not a tobyqa journal"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_left_alone(path, edit, options, message):
    advance(reopen(path), 3).close()
    path.write_text(text := edit(path.read_text()))
    with pytest.raises(JournalError, match=message):
        reopen(path, **options)
    assert path.read_text() == text


@pytest.mark.parametrize("during", ["ask", "tell"])
def test_a_full_disk_loses_nothing(rules, path, monkeypatch, during):
    def full(_):
        raise OSError(28, "No space left on device")

    opt = advance(reopen(path, rules=rules), 4)
    trial = opt.ask() if during == "tell" else None
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        tell(opt, trial or opt.ask())
    tell(opt, trial or opt.ask())
    assert story(reopen(path, rules=rules)) == story(advance(reopen(None, rules=rules), 5))
