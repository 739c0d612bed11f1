import numpy as np
import pandas as pd
import pytest

from benchmarks.short_runs import landscapes, runs
from benchmarks.short_runs.cases import DRIFTS, Case
from benchmarks.short_runs.summary import summarise


def case(drift="none", seed=0, problem="bowl"):
    return Case(problem, landscapes.TUNING[problem], drift, seed, 30)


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
    point = np.full(6, 0.4)
    added = [case("linear").observe(point, i) - case().observe(point, i) for i in range(30)]
    assert added == pytest.approx(np.linspace(0, 1, 30))


def test_cases_that_differ_have_different_fingerprints():
    fingerprints = {case(drift, seed).fingerprint() for drift in DRIFTS for seed in (0, 1)}
    assert len(fingerprints) == 2 * len(DRIFTS)
    assert case().fingerprint() in fingerprints


def test_a_finished_run_is_not_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "BLOCKS", [runs.Block(30, ("jumps",), {"random": 2})])
    problems = {30: {"bowl": landscapes.TUNING["bowl"]}}
    first = list(runs.run_grid(problems, ["random"], tmp_path))
    monkeypatch.setattr(runs, "run", None)
    assert list(runs.run_grid(problems, ["random"], tmp_path)) == first
    assert [row["seed"] for row in first] == [0, 1]


def test_ratios_use_only_the_cases_that_both_methods_ran():
    rows = [
        {"problem": problem, "seed": seed, "method": method, "regret": regret * size}
        for problem, size in (("a", 1), ("b", 3))
        for seed, method, regret in ((0, "tobyqa", 1), (1, "tobyqa", 99), (0, "gp-bo", 4))
    ]
    summary = summarise(pd.DataFrame(rows).assign(budget=30, drift="none", seconds=1.0))
    assert summary[["pairs", "ratio", "ratio_low", "ratio_high"]].to_numpy().tolist() == [
        [2, 0.25, 0.25, 0.25]
    ]
