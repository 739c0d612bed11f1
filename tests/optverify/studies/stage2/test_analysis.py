"""Verdicts on made-up tables whose right answers are known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from optverify.errors import InputError
from optverify.storage.files import read_json, write_json
from optverify.storage.tables import write_table
from optverify.studies import chain
from optverify.studies.stage2.section_own import own_section
from optverify.studies.stage2.study import Stage2
from optverify.studies.tuning.study import Tuning
from optverify.studies.tuning.tables import gather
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
def root(tmp_path, configure):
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
    config = configure(seeds=list(SEEDS), trials=3).settings
    design = {"config": config.model_dump(mode="json"), "runs": {"monotone": list(ACCURACY)}}
    write_json(tmp_path / "provenance.json", {"format": 1, "wall_seconds": 60, **design})
    return tmp_path


def analysed(root, **changes):
    provenance = read_json(root / "provenance.json")
    write_json(root / "provenance.json", provenance | {"config": provenance["config"] | changes})
    chain.analyse(study := Stage2.stored(root, root))
    return study


def test_verdicts_follow_the_tables(root):
    study = analysed(root)
    claims = {claim.id: claim for claim in study.claims()}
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
    assert claims["proposal-beats-random"].evidence.startswith("+2.0 accuracy points")
    assert "Median +2.0; better on 8 of 8 seeds" in claims["proposal-beats-random"].evidence
    assert claims["fewer-catastrophic-updates"].evidence.startswith("-2.0 updates")
    assert "seeds would probably settle it" in claims["proposal-beats-quadratic-dfo"].evidence
    first = pd.read_csv(study.folder / "tests.csv").iloc[0]
    assert (first.p_value, first.p_holm) == pytest.approx((2 / 256, 6 / 256))


def test_additive_drift_is_measured_as_additive(root):
    study = analysed(root)
    row = pd.read_csv(study.folder / "drift_summary.csv").set_index("scenario").loc["monotone"]
    expected = [0.4, 0.1, 0.625 / 0.725, 0.0, 1.0, -1.0, 0.1]
    assert row.tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("table", ["scores", "trials", "budgets"])
def test_a_missing_run_is_an_error_not_a_dropped_pair(root, table):
    path = root / "stage2" / f"{table}.csv"
    write_table(pd.read_csv(path).iloc[:-1], path)
    with pytest.raises(InputError, match=f"{table}.csv.*'no-time', 7"):
        analysed(root)


def test_compare_replaces_the_claims_and_a_margin_settles_what_was_open(root):
    against = ["random", "gp-bo", "quadratic-dfo"]
    compare = [{"method": "tobyqa-trust-region", "against": against, "margin": 0.05}]
    study = analysed(root, compare=compare)
    claims = {claim.id.rpartition("beats-")[2]: claim for claim in study.claims()}
    assert {(c.verdict, c.owner) for c in claims.values()} == {("refuted", "user")}
    assert list(claims) == against and "rival's favour" in claims["gp-bo"].evidence
    assert "as large as the margin, 5.0, is ruled out" in claims["quadratic-dfo"].evidence
    assert own_section(study, "").blocks[0].claims == tuple(claim.id for claim in claims.values())


def test_tuning_picks_by_validation_not_by_test_accuracy(configure):
    study = Tuning.configured(configure().settings)
    rows = [
        {"method": "m", "settings": f'{{"a": {a}}}', "params": {}}
        | {"scores": {"test_accuracy": -value, "reference_accuracy": value}}
        for a, value in [(1, 0.9), (2, 0.7), (1, 0.1), (2, 0.6)]
    ]
    gather(study, {"budgets": rows})
    assert (study.root / "chosen.yaml").read_text().split() == [
        "method_settings:",
        "m:",
        "{a:",
        "2}",
    ]
