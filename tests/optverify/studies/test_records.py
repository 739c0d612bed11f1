"""What was stored earlier still analyses, and a replay tells whether today's code repeats it."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from optverify.methods.controls import RandomSearch
from optverify.stats.claims import read_claims
from optverify.stats.replay import replay_sentence, sample_repeats
from optverify.studies import chain
from optverify.studies.paper_suite import replay as suite
from optverify.studies.paper_suite.tables import read_runs
from optverify.studies.registry import STUDIES, records
from optverify.studies.stage2.replay import replay
from tobyqa.rules import centred
from tobyqa.rules.cubic import Cubic

RECORDED = Path(__file__).parents[3] / "results" / "recorded"
pytestmark = pytest.mark.filterwarnings("ignore:.*budget")


@pytest.fixture
def released(tmp_path):
    """The smoke preset's tables, as release 0.1.0 wrote them."""
    with tarfile.open(Path(__file__).with_name("released") / "smoke.tar.xz") as archive:
        archive.extractall(tmp_path / "smoke", filter="data")

    def study(name):
        root = tmp_path / "smoke" / ("" if name == "stage2" else name)
        return STUDIES[name].stored(root, tmp_path / "results" / "cache", tmp_path / name)

    return study


@pytest.mark.parametrize(
    ("name", "table"), [("stage2", "tests"), ("paper_suite", "solve_rates"), ("qmamba", "tests")]
)
def test_the_releases_tables_give_the_releases_results(released, name, table):
    chain.analyse(study := released(name))
    before, after = pd.read_csv(study.folder / f"{table}.csv"), study.table(table)
    before = before.drop(columns="seeds_to_settle", errors="ignore")  # a margin can settle it too
    if name == "qmamba":  # the release had these comparisons, but no claim on them
        claimed = after.family.str.startswith("qmamba-log-error-")
        after.loc[claimed, ["family", "p_holm"]] = "exploratory", float("nan")
    pd.testing.assert_frame_equal(after[before.columns], before, check_dtype=False)
    earlier = {c.id: c.verdict for c in read_claims(study.folder / "claims.json")}
    kept = [(c.id, c.verdict) for c in study.claims() if c.id in earlier]  # there may be more now
    assert kept == list(earlier.items())


def test_recorded_runs_give_the_tests_that_were_recorded(tmp_path):
    found = [r for r in records(RECORDED, tmp_path, tmp_path) if r.name in ("stage2", "streams")]
    assert found
    for record in found:
        chain.analyse(record)
        recorded = pd.read_csv(record.folder / "tests.csv")
        if "least_gain" not in recorded:  # made before its claims had margins
            recorded = recorded.drop(columns="seeds_to_settle")
        pd.testing.assert_frame_equal(record.table("tests")[recorded.columns], recorded)


def test_a_replay_names_just_the_parts_that_have_changed(released, configure, monkeypatch):
    study = released("stage2")
    methods = ["tobyqa-trust-region", "random", "quadratic-dfo"]
    study.table("trials").query("method in @methods").to_csv(study.path("trials"), index=False)
    assert replay(study) == dict.fromkeys(methods, True) | {"the task": None}
    configure()  # reads the digits
    assert replay(study)["the task"] is True

    probes = centred.axis_probes
    monkeypatch.setattr(centred, "axis_probes", lambda domain, radius: probes(domain, 0.9 * radius))
    shutil.rmtree(study.cache / "trainings")
    monkeypatch.setattr("optverify.tasks.images.training.flat_sgd.NORM_GAIN", 1.0)
    monkeypatch.setattr("optverify.tasks.images.trainings._shared", {})
    assert [part for part, same in replay(study).items() if not same] == [methods[0], "the task"]

    monkeypatch.setattr(RandomSearch, "recommend", lambda self: self.start / 2)  # the answer alone
    said = replay_sentence(replay(study) | {"the task": None})
    assert said == (
        "It was made with an earlier version of tobyqa-trust-region, random. A sample repeats "
        "with today's code for quadratic-dfo. Not replayed: the task."
    )


def test_a_solver_repeats_until_it_is_changed(released, monkeypatch):
    rows = read_runs(released("paper_suite")).query("solver == 'cubic' and budget == 40")

    def repeats():
        return sample_repeats("", rows.to_dict("records"), lambda row: suite.repeats("cubic", row))

    assert repeats()
    monkeypatch.setattr(Cubic, "compensated", lambda self, gain, drifted: -gain)
    assert not repeats()


def test_a_record_is_never_left_half_replaced(released, tmp_path, monkeypatch):
    chain.analyse(study := STUDIES["stage2"].stored(released("stage2").root, tmp_path))
    chain.record(study, tmp_path / "kept" / "one")
    assert len(list(records(tmp_path / "kept", tmp_path, tmp_path))) == 1
    monkeypatch.setattr(shutil, "copyfile", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        chain.record(study, tmp_path / "kept" / "one")
    assert not list(records(tmp_path / "kept", tmp_path, tmp_path))
