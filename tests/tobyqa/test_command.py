"""The command `tobyqa`."""

import json
import os
import signal
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import pytest

from tobyqa import Choice, Float, Int, Optimizer, Ordered, Trial, minimize
from tobyqa.command.main import main
from tobyqa.command.script import Script
from tobyqa.command.space_file import read_space
from tobyqa.space import NamedSpace

TOML = """
[rate]
low = 1e-3
high = 1
log = true
start = 0.5

[solver]
options = ["sgd", "a b; touch $HOME `x`"]

[momentum]
low = 0.0
high = 1.0
when = {solver = ["sgd"]}

[width]
type = "int"
low = 16
high = 64
step = 16

[batch]
type = "ordered"
values = [16, 32]
"""
SPACE = {
    "rate": Float(1e-3, 1, log=True),
    "solver": Choice(["sgd", "a b; touch $HOME `x`"]),
    "momentum": Float(0, 1, when={"solver": ["sgd"]}),
    "width": Int(16, 64, step=16),
    "batch": Ordered([16, 32]),
}
PYTHON = [sys.executable, "-S", "-c"]


@pytest.fixture
def tobyqa(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text(TOML)

    def call(line, *more, status=0):
        assert main([*line.split(), *more]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out, parse_constant=pytest.fail) if "{" in out else out

    return call


def test_ask_and_tell_make_the_run_that_python_would(tobyqa):
    opt = Optimizer(SPACE, 12, 4, start={"rate": 0.5}, maximize=True)
    asked = [tobyqa("ask j --space space.toml --budget 12 --seed 4 --maximize")]
    assert tobyqa("show j --json")["params"] is None
    asked += [tobyqa("ask j --space space.toml"), tobyqa("ask j")]  # no trial is taken for dead
    for trial in [opt.ask() for _ in range(3)]:
        assert asked[trial.number] == {"number": trial.number, "params": trial.params}
    for number in range(12):
        value = -1e-5 * asked[number]["params"]["rate"] if number != 4 else "-inf"
        tobyqa(f"tell j {number} {value} --time 2025-03-{number + 1:02}")
        opt.tell(number, float(value), date(2025, 3, number + 1))
        if opt.remaining:
            asked.append(tobyqa("ask j"))
            assert asked[-1]["params"] == opt.ask().params
    shown, summary = tobyqa("show j --json"), opt.summary()
    assert (shown["params"], shown["value"]) == (summary.params, summary.value)
    assert (shown["drift"], shown["trials"], shown["failed"]) == (summary.drift, 12, 1)
    assert tobyqa("show j") == f"{summary}\n"
    assert "--budget" in tobyqa("ask j", status=3)
    assert "told already" in tobyqa("tell j 3 1.0 --time 2025-04-01", status=1)
    assert tobyqa("ask j --budget 13")["number"] == 12


def test_without_a_budget_there_is_no_end(tobyqa):
    Path("space.toml").write_text("x = {low = 0.0, high = 1.0}")
    opt = Optimizer({"x": Float(0, 1)}, None, journal="j")
    opt.run(lambda p: (p["x"] - 0.2) ** 2, after=lambda: opt.evaluated == 59)
    assert [tobyqa("ask j --space space.toml")["number"] for _ in range(3)] == [59, 60, 61]
    assert opt.recommend()["x"] == pytest.approx(0.2, abs=0.01) and len(opt.pending) == 3


def test_journals_from_python_can_be_shown_and_continued(tobyqa, caplog):
    space = {"f": Choice([min, max, (1, 2)]), "g": Choice({"low": min, "high": max})}
    opt = Optimizer(space | {"x": Float(0, 1, when={"g": "low"})}, 12, journal="j")
    opt.run(lambda p: (p["f"] is not max) + (p["g"] is min), after=lambda: opt.evaluated == 11)
    assert tobyqa("show j --json")["params"] == {"f": "<function max>", "g": "high"}
    tobyqa(f"tell j {tobyqa('ask j')['number']} 3")
    result = minimize(lambda x: x @ x, [1, 2], [(None, 5), (-3, 3)], 12, journal="v")
    assert tobyqa("show v --json")["params"] == {"x": result.x.tolist()}
    assert opt.trials[-1].value == 3 and not caplog.text


def test_run_passes_parameters_as_they_are(tobyqa):
    code = (
        "import sys; print(sys.argv[1:], file=open('calls', 'a'))\n"
        "print('epoch 1'); print(sys.argv[2]); print()"
    )
    words = [*PYTHON, code, "{solver}", "{rate}", "--m", "{momentum}", "{'w': {width}}"]
    shown = tobyqa("run j --space space.toml --budget 10 --workers 3 --json --", *words)
    expected = []
    for trial in Optimizer(SPACE, 10, journal="j").trials:
        p = trial.params
        momentum = ["--m", str(p["momentum"])] if p["solver"] == "sgd" else []
        expected.append(str([p["solver"], str(p["rate"]), *momentum, f"{{'w': {p['width']}}}"]))
        assert trial.value == p["rate"]
    assert sorted(Path("calls").read_text().splitlines()) == sorted(expected)
    assert shown["trials"] == 10


def test_an_inactive_parameter_takes_its_flag_but_keeps_a_position():
    words = [sys.executable, "{m}", "--m={m}", "m={m}", "-m", "{m}", "--on={on}", "run{number}"]
    arguments = Script(words, ["m", "on"]).arguments(Trial(7, {"on": True}, "step"))
    assert arguments[1:] == ["", "--on=true", "run7"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*PYTHON, "exit(2)"], "ended with status"),
        ([*PYTHON, "print('done')"], "last line must be its value"),
        ([*PYTHON, "print({rat})"], "did you mean {rate}"),
        (["./absent"], "no program"),
    ],
)
def test_a_command_that_cannot_work_keeps_the_budget(tobyqa, words, message):
    line = "run j --space space.toml --budget 20 --workers 2 --patience 3 --"
    assert message in tobyqa(line, *words, status=1)
    assert Optimizer(SPACE, 20, journal="j").remaining == 20


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_run_that_is_ended_leaves_its_trial_to_the_next(tobyqa, send):
    code = "import time; open('began', 'w'); time.sleep(60)"
    line = ["-m", "tobyqa", "run", "j", "--space", "space.toml", "--", *PYTHON, code]
    with subprocess.Popen([sys.executable, *line], start_new_session=True) as process:
        while process.poll() is None and not Path("began").exists():
            time.sleep(0.02)
        assert tobyqa("ask j")["number"] == 1
        send(process.pid, signal.SIGTERM)
        assert process.wait(30) == 130
    assert [tobyqa("ask j")["number"] for _ in range(2)] == [0, 2]


def test_the_file_gives_the_space(tobyqa):
    Path("space.toml").write_bytes(b"\xef\xbb\xbf" + TOML.replace("\n", "\r\n").encode())
    assert read_space(Path("space.toml")).space.describe() == NamedSpace(SPACE).describe()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[x]\nlow = 0\nhihg = 1", "'x' has ['hihg']"),
        ("[x]\nlow = 0", "'x' lacks ['high']"),
        ("[x]\nlow = 1\nhigh = 2\nlog = 'false'", "true or false"),
        ("[x]\nlow = '0'\nhigh = 1", "low of 'x'"),
        ("[x]\ntype = 'normal'", "type of 'x'"),
        ("[x.y]\nlow = 0\nhigh = 1", '["x.y"]'),
        ("x = [0, 1]", "'x' must be a table"),
        ("[x]\nlow: 0", "line 2"),
        ("", "no parameter"),
    ],
)
def test_a_bad_file_is_refused_by_name(tobyqa, text, message):
    Path("space.toml").write_text(text)
    error = tobyqa("ask j --space space.toml", status=1)
    assert message in error and "space.toml" in error and not Path("j").exists()


@pytest.mark.parametrize("line", ["ask j", "show j", "tell j 0 1"])
def test_a_missing_journal_is_not_made(tobyqa, line):
    assert "there is no journal at" in tobyqa(line, status=1)
    assert not Path("j").exists()
