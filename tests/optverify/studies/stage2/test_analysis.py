"""Verdicts on made-up tables whose right answers are known."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from optverify.errors import InputError
from optverify.stats.claims import read_claims
from optverify.storage.files import write_json
from optverify.studies.stage2.analysis import analyse
from optverify.studies.stage2.tables import write_table
from optverify.studies.stage2.tuning import choose_settings
from optverify.tasks.images.settings import SCENARIOS

SEEDS = range(8)
GAPS = np.linspace(0.01, 0.03, 8)
ACCURACY = {
    "tobyqa-trust-region": np.full(8, 0.7),
    "random": 0.7 - GAPS,
    "gp-bo": 0.7 + GAPS,
    "quadratic-dfo": 0.7 - GAPS * [1, -1, 1, 1, -1, 1, -1, 1],
    "no-time": 0.7 - GAPS,
}
# Training noise is 0.1, so a rise of 0.25 is within it and one of 0.35 is not.
REFERENCE_LOSS = {"tobyqa-trust-region": [1.0, 1.25, 9.0], "no-time": [1.0, 1.35, np.nan]}
INCUMBENT = {"tobyqa-trust-region": [0, 1, 1], "no-time": [0, 1, 2]}


@pytest.fixture
def root(tmp_path):
    runs = [{"scenario": "monotone", "method": m, "seed": s} for m in ACCURACY for s in SEEDS]
    scores = pd.DataFrame(runs).assign(test_accuracy=np.concatenate(list(ACCURACY.values())))
    trials = [
        run
        | {"trial": i, "accuracy": 0.5, "failed": False, "optimizer_seconds": 0.0}
        | {"reference_loss": REFERENCE_LOSS.get(run["method"], [1, 1, 1])[i]}
        | {"incumbent": INCUMBENT.get(run["method"], [0, None, 0])[i]}
        for run in runs
        for i in range(3)
    ]
    probe = pd.DataFrame(
        product(SEEDS, range(6), SCENARIOS, (0, 2)), columns=["seed", "network", "scenario", "time"]
    )
    loss = 1 + 0.1 * probe.network + 0.2 * probe.time * (probe.scenario == "monotone")
    tables = {
        "scores": scores,
        "budgets": scores.assign(budget=3),
        "trials": pd.DataFrame(trials),
        "probe": probe.assign(centre=probe.network < 3, loss=loss, accuracy=1 - loss / 4),
    }
    for name, table in tables.items():
        write_table(table, tmp_path / "stage2" / f"{name}.csv")
    design = {"config": {"seeds": list(SEEDS), "trials": 3}, "runs": {"monotone": list(ACCURACY)}}
    write_json(tmp_path / "provenance.json", {"format": 1, **design})
    return tmp_path


def test_verdicts_follow_the_tables(root):
    analyse(root, root / "out")
    claims = {claim.id: claim for claim in read_claims(root / "out" / "claims.json")}
    assert {name: claim.verdict for name, claim in claims.items()} == {
        "proposal-beats-random": "supported",
        "proposal-beats-gp-bo": "refuted",
        "proposal-beats-quadratic-dfo": "inconclusive",
        "faster-improvement": "supported",
        "fewer-catastrophic-updates": "supported",
        "higher-final-accuracy": "supported",
        "default-beats-random": "not run",
        "default-beats-gp-bo": "not run",
        "default-beats-quadratic-dfo": "not run",
    }
    assert claims["proposal-beats-random"].evidence.startswith("+2.00 points")
    assert claims["fewer-catastrophic-updates"].evidence.startswith("-2.00 updates")
    assert "seeds would probably settle it" in claims["proposal-beats-quadratic-dfo"].evidence
    first = pd.read_csv(root / "out" / "tests.csv").iloc[0]
    assert (first.p_value, first.p_holm) == pytest.approx((2 / 256, 6 / 256))


def test_additive_drift_is_measured_as_additive(root):
    analyse(root, root / "out")
    row = pd.read_csv(root / "out" / "drift_summary.csv").set_index("scenario").loc["monotone"]
    expected = [0.4, 0.1, 0.625 / 0.725, 0.0, 1.0, -1.0, 0.1]
    assert row.tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("table", ["scores", "trials", "budgets"])
def test_a_missing_run_is_an_error_not_a_dropped_pair(root, table):
    path = root / "stage2" / f"{table}.csv"
    write_table(pd.read_csv(path).iloc[:-1], path)
    with pytest.raises(InputError, match=f"{table}.csv.*'no-time', 7"):
        analyse(root, root / "out")


def test_tuning_picks_by_validation_not_by_test_accuracy(tmp_path):
    rows = [
        {"method": "m", "settings": f'{{"a": {a}}}', "reference_accuracy": v, "test_accuracy": -v}
        for a, v in [(1, 0.9), (2, 0.7), (1, 0.1), (2, 0.6)]
    ]
    write_json(tmp_path / "job.json", {"tables": {"budgets": rows}})
    choose_settings([tmp_path / "job.json"], tmp_path / "grid.csv", tmp_path / "chosen.yaml")
    assert (tmp_path / "chosen.yaml").read_text().split() == ["method_settings:", "m:", "{a:", "2}"]


def test_recorded_runs_give_the_tests_that_were_recorded(tmp_path):
    records = list((Path(__file__).parents[4] / "results" / "recorded").glob("*/stage2"))
    assert records
    for record in records:
        analyse(record.parent, tmp_path)
        again, recorded = (pd.read_csv(folder / "tests.csv") for folder in (tmp_path, record))
        pd.testing.assert_frame_equal(again, recorded)
