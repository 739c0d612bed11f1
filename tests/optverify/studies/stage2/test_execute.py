from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from optverify.errors import InputError
from optverify.studies.stage2 import execute
from optverify.tasks.images import trainings
from optverify.tasks.images.data.dataset import load_dataset, save_dataset
from optverify.tasks.images.scorer import Scorer
from optverify.tasks.images.settings import SCENARIOS
from optverify.tasks.images.training.settings import Hyperparameters
from optverify.tasks.images.training.trainer import Trainer


@pytest.fixture
def trained(monkeypatch):
    """Grows by one with every training that really takes place."""
    calls, train = [], Trainer.train
    monkeypatch.setattr(Trainer, "train", lambda *given: calls.append(1) or train(*given))
    return calls


def run(study, part="primary", **changes):
    tables = execute.run(study, study.jobs[f"{part}-0"].work | {"probe": False} | changes)
    budgets = [row["scores"] for row in tables["budgets"]]
    return pd.DataFrame(tables["trials"]).drop(columns="optimizer_seconds"), budgets


def task_of(study, seed):
    return study.task_plan().new_task(seed, "monotone", study.cache)


def test_training_validation_and_test_images_never_overlap(configure):
    task = task_of(configure(trials=30), 3)
    seen = {row for s in SCENARIOS for t in range(30) for row in task.validation(s, t).rows}
    parts = [set(task.train_rows), seen, set(task.test("replaced").rows)]
    assert sum(map(len, parts)) == len(set.union(*parts))
    assert 0.15 <= task.start_point().min() < task.start_point().max() <= 0.85


def test_each_scenario_changes_when_it_should_and_the_test_takes_its_last_state(configure):
    task = task_of(configure(trials=30), 3)
    distinct = {s: len({task.validation(s, t).key for t in range(30)}) for s in SCENARIOS}
    assert distinct == {"static": 1, "monotone": 30, "replaced": 6, "reweighted": 6}
    assert [task.time_in("replaced", trial) for trial in (4, 5, 29)] == [0, 1, 5]
    assert task.test("monotone").noise == pytest.approx(task.settings.drift.noise)
    assert task.test("reweighted").class_weights == task.validation("reweighted", 25).class_weights


def test_class_weights_pick_out_classes(configure):
    task = task_of(configure(), 0)
    clean = task.validation("static", 0)
    weighted = replace(clean, class_weights=(0, 0, 0, 1, 0, 0, 0, 0, 0, 0))
    threes = replace(clean, rows=clean.rows[load_dataset(task.folder).labels[clean.rows] == 3])
    scorer = Scorer(task.folder, task.settings.training, "cpu", 1)
    found = scorer.run(task.train_rows, Hyperparameters(*[0.1] * 6), 0, [weighted, threes])
    assert found["scores"][weighted.key] == pytest.approx(found["scores"][threes.key], abs=1e-5)


def test_no_training_is_paid_for_twice(configure, tmp_path, trained, monkeypatch):
    run(configure())
    assert len(trained) == len(list(tmp_path.rglob("trainings/*/*.json"))) >= 6 + 3
    trained.clear()
    monkeypatch.setattr(trainings, "_shared", {})
    monkeypatch.setattr(trainings, "check_dataset", None)  # nor are the images read again
    run(configure(methods=["start"]), "others")
    assert not trained


def test_a_changed_setting_or_image_is_never_served_from_the_cache(configure):
    changes = [{}, {"training": {"steps": 3}}, {"drift": {"noise": 0.2}}, {"split": {"train": 0.5}}]
    losses = [run(configure(**change))[0].loss for change in changes]
    study = configure()
    data = load_dataset(task_of(study, 0).folder)
    save_dataset(replace(data, images=data.images.swapaxes(1, 2)), study.cache / "turned")
    task = study.task_plan().model_dump() | {"inputs": ["turned/images.npz"]}
    losses.append(run(study, task=task)[0].loss)
    assert len(set(map(tuple, losses))) == 5


@pytest.mark.parametrize("file", ["images.npz", "summary.json"])
def test_damaged_data_are_removed_with_one_message(configure, file):
    folder = task_of(study := configure(), 0).folder
    (folder / file).write_bytes((folder / file).read_bytes()[:-20])
    with pytest.raises(InputError, match="has been removed"):
        run(study)


def test_an_interrupted_job_keeps_its_trainings(configure, trained, monkeypatch):
    unbroken = run(configure("a"))
    total, train = len(trained), Trainer.train
    trained.clear()

    def interrupted(*given):
        if len(trained) == 4:
            raise KeyboardInterrupt
        train(*given)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "train", interrupted)
        run(configure("b"))
    resumed = run(configure("b"))
    assert resumed[0].equals(unbroken[0]) and resumed[1] == unbroken[1]
    assert len(trained) == total


def test_overlapped_searches_give_the_same_tables(configure, trained, monkeypatch):
    methods = ["random", "start", "quadratic-dfo"]
    in_turn, total = run(configure("a", methods=methods)), len(trained)
    monkeypatch.setitem(trainings.LANES, "cpu", 3)
    at_once = run(configure("b", methods=methods))
    assert at_once[0].equals(in_turn[0]) and at_once[1] == in_turn[1]
    assert len(trained) == 2 * total


@pytest.mark.filterwarnings("ignore:.*budget")
def test_diverged_trainings_are_failed_trials(configure):
    space = configure().settings.space.model_dump() | {"learning_rate": {"low": 1e15, "high": 1e20}}
    methods = ["random", "tobyqa-trust-region", "quadratic-dfo"]
    trials, budgets = run(configure(space=space, methods=methods))
    assert len(trials) == 18 and trials.failed.all() and trials.loss.isna().all()
    assert all(np.isfinite(row["test_accuracy"]) and row["test_accuracy"] < 0.2 for row in budgets)


def test_a_missing_gpu_is_one_clear_error(configure, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match=r"no usable GPU.*preset=cpu"):
        run(configure(device="cuda"))
