"""A real study, at a tiny size."""

import shutil

import numpy as np
import pandas as pd
import pytest

from optverify.storage.provenance import changed_parts, read_provenance
from optverify.studies.qmamba.execute import run_job
from optverify.studies.qmamba.plan import Plan
from optverify.studies.qmamba.raw import read_run
from optverify.studies.qmamba.recipes.seeds import run_seeds
from optverify.studies.qmamba.tables import gather, record
from optverify.studies.qmamba.workshop import Workshop
from qmamba.problems import bbob
from qmamba.rollout import rollout
from qmamba.storage import load

pytestmark = pytest.mark.xdist_group("qmamba-study")


def run(settings, root):
    jobs = Plan(settings, "cpu").jobs
    for name, job in jobs.items():
        run_job(job, root / "cache", root / f"{name}.json")
    gather([root / f"{name}.json" for name in jobs], settings, "cpu", root / "out")
    return {path.name: path.read_bytes() for path in (root / "out").rglob("*.*")}


@pytest.fixture(scope="module")
def study(configured, tmp_path_factory):
    settings = configured(methods=["q-mamba", "random"], ablation_seeds=0, transfer={"seeds": 0})
    root = tmp_path_factory.mktemp("study")
    return settings, root, run(settings, root)


def test_the_record_keeps_the_controller_best_on_validation_and_its_true_score(study, tmp_path):
    settings, root, _ = study
    record(root / "out", tmp_path)
    tables, provenance = read_run(tmp_path).tables, read_provenance(tmp_path)
    assert changed_parts(provenance) == []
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


def test_only_lost_or_cut_off_work_is_made_again_and_it_is_the_same(study, tmp_path, monkeypatch):
    settings, root, first = study
    shutil.copytree(root / "cache", tmp_path / "cache")
    made, make = [], Workshop._make
    monkeypatch.setattr(Workshop, "_make", lambda w, p: (make(w, p), made.append(p))[0])
    assert run(settings, tmp_path) == first and not made

    pieces = {(p.recipe, p.name): p for p in Plan(settings, "cpu").jobs["main-alg0-100"].pieces}
    damaged = {("offline", "q-mamba"): "json", ("collect", "taught-1"): "npz"}
    damaged[("online", "lde")] = "safetensors"
    for name, suffix in damaged.items():
        (path,) = (tmp_path / "cache").rglob(f"{pieces[name].key}.{suffix}")
        path.write_bytes(path.read_bytes()[:-20])
    again = run(settings, tmp_path)
    assert [(piece.recipe, piece.name) for piece in made] == list(damaged)[::-1]
    assert {name for name in first if again[name] != first[name]} <= {
        "seconds.csv",
        "provenance.json",
    }
