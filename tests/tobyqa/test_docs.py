"""The examples in the docs run as they are printed."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


def run_examples(page):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S):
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
    for best in (
        names["best"],
        names["opt"].recommend(),
        names["sampler"].recommend(names["study"]),
    ):
        assert names["accuracy"](best, day=30) > 0.8
    assert Path("svm.png").stat().st_size > 0
