"""The examples in the docs run as they are printed."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.model_selection import cross_val_score

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


def run_examples(page):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    return names


def test_the_readme():
    best = run_examples("README.md")["opt"].recommend()
    assert best == {"lr": pytest.approx(10**-2.5, rel=0.2), "layers": 4}


def test_the_reference():
    result = run_examples("docs/optimizer.md")["result"]
    assert [*result.x, result.drift] == pytest.approx([1, -2, 0.5], abs=0.01)


def test_tuning_your_model():
    names = run_examples("docs/tuning-your-model.md")
    answers = {name: names[name].recommend() for name in ("opt", "conditional", "small")}
    for best in (names["best"], *answers.values()):
        assert names["accuracy"](best, day=30) > 0.8
    for trial in names["conditional"].trials:
        assert ("degree" in trial.params) == (trial.params["kernel"] == "poly")
    assert (
        names["support_vectors"](answers["small"]) <= 190 < names["support_vectors"](names["best"])
    )
    assert Path("svm.png").stat().st_size > 0 and Path("model.png").stat().st_size > 0


@pytest.mark.filterwarnings("ignore:OptunaSearchCV is experimental", "ignore:.optuna.terminator")
def test_optuna():
    names = run_examples("docs/optuna.md")
    rate, momentum = pytest.approx(0.1, rel=0.5), pytest.approx(0.8, abs=0.15)
    best = names["sampler"].recommend(names["study"])
    assert best == {"rate": rate, "solver": "sgd", "momentum": momentum}
    scores = cross_val_score(names["model"], names["inputs"], names["labels"], cv=3)
    assert scores.mean() > 0.96


def test_the_journal():
    best = run_examples("docs/journal.md")["opt"].recommend()
    assert best == pytest.approx({"rate": 1.4, "decay": 0.3}, abs=0.05)


def test_the_command():
    Path("space.toml").write_text(*blocks("docs/command.md", "toml"))
    script, *commands = blocks("docs/command.md", "sh")
    Path("train.sh").write_text(script)
    lines = "".join(['PATH="${0%/*}:$PATH"; tobyqa() { python -m tobyqa "$@"; }\n', *commands])
    done = subprocess.run(["sh", "-ec", lines, sys.executable], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    shown = json.loads(done.stdout.splitlines()[-1])
    assert shown["params"]["layers"] == 5 and 5e-4 < shown["params"]["rate"] < 8e-3
    assert shown["trials"] == 25


def test_tracking():
    names = run_examples("docs/tracking.md")
    assert names["opt"].recommend() == {"flow": pytest.approx(names["best"], abs=0.03)}
