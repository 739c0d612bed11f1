"""The study on natural drift, on planted scores; and the views that its rivals get."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from optverify.config.resolve import resolve
from optverify.errors import InputError
from optverify.methods import registry
from optverify.methods.cube import Cube
from optverify.storage.provenance import write_provenance
from optverify.studies import chain
from optverify.studies.assemble import part_of
from optverify.studies.stage2.search import measured
from optverify.studies.streams.settings import RECORDED
from optverify.studies.streams.study import Streams
from optverify.tasks import Task
from tobyqa import Float

PRESETS = Path(__file__).parents[4] / "config" / "presets"
USUAL = {"hindsight": 0.8, "tobyqa": 0.84, "frozen": 0.84, "tobyqa-trust-region": 1.1}


def planted(tmp_path, loss):
    config = resolve({"preset": "cpu", "results": str(tmp_path)}, PRESETS)[0]
    study = Streams.configured(config).to_record(tmp_path)[0]
    settings, rng = study.settings, np.random.default_rng(0)
    runs = {scenario: settings.methods_in(scenario) for scenario in settings.scenarios}
    write_provenance(study.root, [], runs=runs, config=settings.model_dump(mode="json"))
    rows = pd.DataFrame(
        {"scenario": scenario, "method": method, "seed": seed, "unit": study.series[seed % 12]}
        | dict.fromkeys(("later", "now"), loss(method, seed % 12) * np.exp(rng.normal(0, 0.002)))
        for scenario, methods in runs.items()
        for method in methods
        for seed in settings.seeds_of(scenario, method)
    )
    rows.to_csv(study.path("scores"), index=False)
    chain.analyse(study)
    return study, {claim.id.removeprefix("streams-"): claim for claim in study.claims()}


def test_planted_gains_losses_and_ties_get_their_verdicts_and_their_sizes(tmp_path):
    study, claims = planted(tmp_path, lambda method, _: USUAL.get(method, 1.0))
    assert claims["extension-beats-rivals-later"].verdict == "supported"
    assert claims["extension-beats-rivals-later"].effect.value == pytest.approx(
        100 * np.log(0.84), abs=0.1
    )
    assert "rival's favour" in claims["published-beats-rivals-now"].evidence
    assert "margin, 2.0, is ruled out" in claims["extension-beats-frozen-later"].evidence
    row = study.table("methods").query("measure == 'later' and method == 'random'").iloc[0]
    assert [row.excess, row.ratio] == pytest.approx([0.25, np.log(1.05) / np.log(1.25)], abs=0.003)
    assert {name for block in part_of(study)[1].blocks for name in block.claims} == {
        claim.id for claim in claims.values()
    }


def test_many_stretches_of_one_series_cannot_carry_a_claim(tmp_path):
    def loss(method, series):
        return 0.3 if method == "tobyqa" and series == 0 else 1.0

    study, claims = planted(tmp_path, loss)
    assert claims["extension-beats-frozen-later"].verdict == "inconclusive"
    assert set(study.table("tests").pairs) == {12}
    study.table("scores")[1:].to_csv(study.path("scores"), index=False)
    with pytest.raises(InputError):
        chain.analyse(study)


def test_the_record_keeps_off_the_rows_that_were_tuned_on():
    assert RECORDED.task_settings["part"][0] >= 0.4


class Clock(Task):
    space = {"x": Float(0, 1)}  # noqa: RUF012

    def observe(self, params, trial):
        return 100 * params["x"] + trial

    def score(self, params):
        raise NotImplementedError


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("optuna-gp", {"loss": 27}),
        ("frozen", {"loss": 20}),
        ("hindsight", {"loss": 20 + 14.5}),
        ("tobyqa-control", {"loss": 27, "control": 57}),
    ],
)
def test_each_method_is_scored_on_the_data_that_its_view_allows(name, row):
    method = registry.method_class(name)(np.array([0.2]), 30, 0)
    assert measured(Clock(0), method, Cube(Clock.space), {"x": 0.2}, 7) == pytest.approx(row)


@pytest.mark.parametrize(("found", "rival"), [(True, "botorch-time"), (None, "gp-time")])
def test_the_time_aware_rival_is_botorchs_where_that_is_installed(monkeypatch, found, rival):
    monkeypatch.setattr(registry, "find_spec", lambda name: found)
    config = resolve({"preset": "cpu"}, PRESETS)[0]
    assert config.monotone_methods == ["no-time", rival] and config.streams.methods[-1] == rival
    named = resolve({"preset": "cpu", "monotone_methods": ["gp-time"]}, PRESETS)[0]
    assert named.monotone_methods == ["gp-time"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ["paper_suite", "qmamba"]),
        ({"qmamba": {"runs": 3}}, ["paper_suite"]),
        ({"studies": ["paper_suite"]}, ["qmamba"]),
        ({"records_only": ["stage2"]}, ["stage2"]),
    ],
)
def test_a_study_that_is_asked_for_runs_here(given, expected):
    assert resolve({"preset": "cpu"} | given, PRESETS)[0].records_only == expected


@pytest.mark.parametrize(
    ("streams", "message"),
    [
        ({"methods": ["frozn"]}, "did you mean frozen"),
        ({"scenarios": ["monotone"]}, "unknown scenario"),
        ({"task_settings": {"table": "bkie"}}, "did you mean bike"),
    ],
)
def test_a_slip_in_its_settings_is_named(streams, message):
    with pytest.raises(InputError, match=message):
        resolve({"preset": "cpu", "streams": streams}, PRESETS)
