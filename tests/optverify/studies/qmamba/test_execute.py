"""A real study, at a tiny size."""

import shutil

import numpy as np
import pandas as pd
import pytest

from optverify.studies import chain
from optverify.studies.qmamba.plan import Plan
from optverify.studies.qmamba.products import Products
from optverify.studies.qmamba.raw import read_raw
from optverify.studies.qmamba.replay import replay
from optverify.studies.qmamba.study import QMamba
from qmamba.problems import bbob
from qmamba.rollout import rollout
from qmamba.stages import run_seeds
from qmamba.storage import load

pytestmark = pytest.mark.xdist_group("qmamba-study")


@pytest.fixture(scope="module")
def run(carry_out):
    def run(settings, root):
        carry_out(QMamba(settings, root / "out", root / "cache"), analyse=False)
        made = [path for path in (root / "out").rglob("*.*") if path.parent.name != "jobs"]
        return {p.name: p.read_bytes() for p in made if p.name != "provenance.json"}

    return run


@pytest.fixture(scope="module")
def study(configured, run, tmp_path_factory):
    settings = configured(methods=["q-mamba", "random"], ablation_seeds=0, transfer={"seeds": 0})
    root = tmp_path_factory.mktemp("study")
    return settings, root, run(settings, root)


def test_the_record_keeps_the_controller_best_on_validation_and_its_true_score(study, tmp_path):
    settings, root, _ = study
    chain.record(QMamba.stored(root / "out", root), tmp_path)
    record = QMamba.stored(tmp_path, root)
    tables, provenance = read_raw(record), record.provenance
    assert replay(record) == {"the kept controllers": True, "the trainings": None}
    worse = tables["scores"].assign(log_error=tables["scores"].log_error + 0.05)
    worse.to_csv(record.path("scores"), index=False)
    assert replay(record)["the kept controllers"] is False
    ours = tables["validation"].query("method == 'q-mamba'")
    seed = ours.groupby("seed").perf.mean().idxmax()
    assert provenance["controller_seeds"] == {"alg0": seed}
    controller = load(tmp_path / "controllers" / "alg0.safetensors")
    errors = np.array(
        [
            rollout(controller, [bbob(14)], [run], settings.generations).errors[0]
            for run in run_seeds(int(seed), "evaluating", settings.runs)
        ]
    )
    (row,) = ours.query("seed == @seed and function == 'f14'").itertuples()
    assert row.perf == pytest.approx(np.mean(1 - errors[:, -1] / errors[:, 0]))
    assert row.log_error == pytest.approx(np.log10(errors[:, -1]).mean())


def test_methods_of_one_seed_start_alike_and_have_as_many_checkpoints(study):
    settings, root, _ = study
    starts = pd.read_csv(root / "out" / "convergence.csv").query("generation == 0")
    assert (starts.groupby("function").log_error.nunique() == 1).all()
    checkpoints = pd.read_csv(root / "out" / "checkpoints.csv").groupby(["method", "seed"]).size()
    assert checkpoints.tolist() == [settings.checkpoints] * 8


def test_only_lost_or_cut_off_work_is_made_again_and_it_is_the_same(
    study, run, tmp_path, monkeypatch
):
    settings, root, first = study
    shutil.copytree(root / "cache", tmp_path / "cache")
    made, make = [], Products._make
    monkeypatch.setattr(Products, "_make", lambda w, p: (make(w, p), made.append(p))[0])
    assert run(settings, tmp_path) == first and not made
    assert not list(tmp_path.rglob("unfinished/*"))

    steps = {(p.recipe, p.name): p for p in Plan(settings, "cpu").jobs["main-alg0-100"].steps}
    damaged = {("offline", "q-mamba"): "json", ("collect", "taught-1"): "npz"}
    damaged[("online", "lde")] = "safetensors"
    for name, suffix in damaged.items():
        (path,) = (tmp_path / "cache").rglob(f"{steps[name].key}.{suffix}")
        path.write_bytes(path.read_bytes()[:-20])
    again = run(settings, tmp_path)
    assert [(step.recipe, step.name) for step in made] == list(damaged)[::-1]
    assert {name for name in first if again[name] != first[name]} <= {"seconds.csv"}


def test_a_shared_run_is_recorded_under_its_own_name_with_every_kind_of_controller(
    configured, carry_out, tmp_path
):
    given = {"shared": True, "long_updates": 6, "record": "qmamba-mine", "ablation_seeds": 0}
    methods = ["q-mamba", "q-mamba-long", "lde", "schedule", "feedback", "log-constant"]
    settings = configured(methods=methods, transfer={"seeds": 0}, **given)
    study, name = QMamba(settings, tmp_path / "out", tmp_path / "cache").to_record(tmp_path)
    assert (study.settings, name) == (settings, "qmamba-mine")
    carry_out(study)
    chain.record(QMamba.stored(study.root, tmp_path), tmp_path / name)
    record = QMamba.stored(tmp_path / name, tmp_path)
    kept = {path.stem for path in (record.root / "controllers").iterdir()}
    assert kept == {"alg0", "alg0-q-mamba-long", "alg0-feedback"}
    assert replay(record)["the kept controllers"]

    tables = read_raw(record)
    ours = tables["validation"].query("method == 'feedback'").groupby("seed").log_error.mean()
    assert record.provenance["controller_seeds"]["alg0-feedback"] == ours.idxmin()
    assert len(tables["checkpoints"].query("method == 'q-mamba-long'")) == 6
    spent = tables["seconds"].query("step == 'train'").groupby("method").seconds
    assert set(spent.size()) == {2} and spent.nunique()["lde"] == 1
    assert record.provenance["cpu_seconds"] < tables["seconds"].seconds.sum()
