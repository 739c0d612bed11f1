import json
import os
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from itertools import combinations
from pathlib import Path

import pytest
import yaml

from optverify.errors import InputError
from optverify.storage.fingerprint import SOURCE_ROOT
from optverify.studies.qmamba import plan, published, requests
from optverify.studies.qmamba.plan import Plan
from optverify.studies.qmamba.settings import METHODS, RECORDED
from qmamba.registry import OFFLINE, module_of
from qmamba.stages import run_seeds


@pytest.fixture(autouse=True)
def simulator(monkeypatch):
    monkeypatch.setattr(plan, "simulator", lambda: {"mujoco": "3"})


def work(settings, device="cpu"):
    jobs = Plan(settings, device).jobs.values()
    return {step.key: (step.recipe, step.name) for job in jobs for step in job.steps}


def redone(before, after):
    return {after[key] for key in after.keys() - before.keys()}


def test_more_seeds_methods_or_extras_keep_all_old_work(configured):
    small = configured(
        methods=["q-mamba", "random"],
        alg0={"seeds": [101]},
        ablation_seeds=0,
        transfer={"seeds": 0},
    )
    assert work(small).keys() < work(configured(alg2={"seeds": [101]})).keys()


def test_a_setting_redoes_only_what_uses_it(configured):
    before = work(configured())
    assert {recipe for recipe, _ in redone(before, work(configured(runs=3)))} == {"evaluate"}
    for after in (work(configured(alg0={"updates": 9})), work(configured(), "cuda")):
        changed = redone(before, after)
        assert {recipe for recipe, _ in changed} == {"offline", "evaluate", "transfer"}
        assert {name for recipe, name in changed if recipe == "transfer"} == {"q-mamba"}
    changed = redone(before, work(configured(alg0={"episodes": 48})))
    assert {("collect", "taught-1"), ("offline", "dt")} < changed
    assert not {("collect", "explored-1"), ("evaluate", "random")} & changed


def test_an_edit_to_one_learner_redoes_only_what_depends_on_it(configured, tmp_path):
    shutil.copytree(SOURCE_ROOT, tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "src" / f"{module_of('qt').replace('.', '/')}.py").open("a") as source:
        source.write("EDITED = True\n")
    settings = configured(transfer={"seeds": 0})
    script = f"""
import json
from optverify.studies.qmamba.plan import Plan, QMambaSettings
jobs = Plan(QMambaSettings.model_validate_json({settings.model_dump_json()!r}), "cpu").jobs
print(json.dumps({{p.key: p.name for job in jobs.values() for p in job.steps}}))"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
    after = json.loads(subprocess.check_output([sys.executable, "-c", script], env=environment))
    in_that_file = {method for method in OFFLINE if module_of(method) == module_of("qt")}
    assert redone(work(settings), after) == in_that_file and "q-mamba" not in in_that_file


def test_installing_or_changing_the_simulator_adds_only_transfer(configured, monkeypatch):
    installed = work(configured())
    for other in ({}, {"mujoco": "2"}):
        monkeypatch.setattr(plan, "simulator", other.copy)
        assert {recipe for recipe, _ in redone(work(configured()), installed)} == {"transfer"}


@pytest.mark.parametrize("shared", [False, True])
def test_a_job_for_each_model_does_the_same_work_in_a_possible_order(configured, shared):
    given = {"shared": shared, "methods": METHODS, "ablation_seeds": 2}
    settings = configured(job_size="model", **given)
    assert work(settings) == work(configured(**given))
    split, made = Plan(settings, "cpu"), set()
    for name in TopologicalSorter({job: split.earlier(job) for job in split.jobs}).static_order():
        steps = split.jobs[name].steps
        assert sum(step.learner is not None for step in steps) <= 1
        for step in steps:
            assert {need for needs in step.needs.values() for need in needs} <= made
            made.add(step)
    assert split.earlier("main-dt-alg0-100") == ["main-data-alg0-100"]


def test_sharing_trains_only_offline_methods_and_ours_again_but_scores_all_on_new_runs(configured):
    jobs = Plan(configured(shared=True, methods=METHODS), "cpu").jobs
    first, second = jobs["main-alg0-100"].steps, jobs["main-alg0-101"].steps
    trained = {step.name: step for step in second if step.learner or step.recipe == "collect"}
    assert trained.keys() == {*OFFLINE, "feedback"}
    assert trained["dt"].needs == next(s for s in first if s.name == "q-mamba-long").needs
    scored = [step for step in second if step.recipe == "evaluate"]
    assert sorted(step.name for step in scored) == sorted(METHODS)
    assert {step.settings["seed"] for step in [*scored, *trained.values()]} == {101}


def test_offline_methods_get_equal_data_and_budgets(configured):
    steps = Plan(configured(), "cpu").jobs["main-alg0-100"].steps
    offline = [step for step in steps if step.recipe == "offline"]
    assert [step.name for step in offline] == list(OFFLINE)
    for one, other in combinations(offline, 2):
        assert one.needs == other.needs
        assert one.settings | {"options": 0} == other.settings | {"options": 0}
        assert other.settings["options"].items() <= one.settings["options"].items()


def test_no_run_seed_serves_two_purposes_or_two_training_seeds():
    purposes = ("selecting", "evaluating", "training", "collecting taught 1")
    drawn = [s for seed in range(8) for purpose in purposes for s in run_seeds(seed, purpose, 19)]
    assert len(set(drawn)) == len(drawn)


def test_only_the_papers_config_is_at_its_scale_and_it_asks_a_cluster_for_more(configured):
    path = Path(__file__).parents[4] / "config" / "qmamba-paper.yaml"
    paper = configured(**yaml.safe_load(path.read_bytes())["qmamba"])
    assert not any(published.is_reduced(paper, name, transfer=True) for name in paper.budgets())
    assert all(published.is_reduced(RECORDED, name) for name in RECORDED.budgets())
    large = Plan(paper, "cpu").jobs["main-q-mamba-alg0-0"]
    small = Plan(configured(), "cpu").jobs["main-alg0-100"]
    assert requests.minutes(small) < 10 and requests.minutes(large) > 8 * 60
    assert requests.megabytes(small) < 2100 < 4000 < requests.megabytes(large)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"methods": ["dt", "qt"]}, "methods must include q-mamba"),
        ({"methods": ["q-mamba"]}, "and another to compare it with"),
        ({"methods": ["q-mamba", "mamba"]}, "unknown method 'mamba'"),
        ({"alg0": {"seeds": []}}, "alg0.seeds needs at least one seed"),
        ({"alg0": {"seeds": [1, 1]}}, "1 is listed more than once"),
        ({"record": "../digits"}, "qmamba.record"),
        ({"checkpoints": 20}, "checkpoints may not exceed alg0.updates"),
        ({"alg0": {"batch_size": 64}}, "alg0.batch_size may not exceed"),
        ({"generations": 5000, "alg0": {"trajectories": 10**5}}, "100 million"),
    ],
)
def test_a_mistake_is_named(configured, changes, message):
    with pytest.raises(InputError, match=message):
        configured(**changes)
