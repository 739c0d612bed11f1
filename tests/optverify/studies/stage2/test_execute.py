from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from optverify.errors import InputError
from optverify.studies.stage2.execute import execute
from optverify.studies.stage2.plan import benchmark_plan
from optverify.tasks.images import trainings
from optverify.tasks.images.data.dataset import load_dataset, load_summary, save_dataset
from optverify.tasks.images.scorer import Scorer
from optverify.tasks.images.settings import SCENARIOS
from optverify.tasks.images.task import Task
from optverify.tasks.images.training.trainer import Trainer


@pytest.fixture
def trained(monkeypatch):
    """Grows by one with every training that really takes place."""
    calls, train = [], Trainer.train
    monkeypatch.setattr(Trainer, "train", lambda *given: calls.append(1) or train(*given))
    return calls


def run(config, data, cache, part="primary"):
    tables = execute(
        benchmark_plan(config, part, 0).model_copy(update={"probe": False}), data, cache
    )
    return pd.DataFrame(tables["trials"]).drop(columns="optimizer_seconds"), tables["budgets"]


def test_training_validation_and_test_images_never_overlap(configure, digits):
    task = Task(configure(trials=30).task(), load_summary(digits), 3)
    seen = {row for s in SCENARIOS for t in range(30) for row in task.validation(s, t).rows}
    parts = [set(task.train_rows), seen, set(task.test("replaced").rows)]
    assert sum(map(len, parts)) == len(set.union(*parts))
    assert 0.15 <= task.start.min() < task.start.max() <= 0.85


def test_each_scenario_changes_when_it_should_and_the_test_takes_its_last_state(configure, digits):
    config = configure(trials=30)
    task = Task(config.task(), load_summary(digits), 3)
    distinct = {s: len({task.validation(s, t).key for t in range(30)}) for s in SCENARIOS}
    assert distinct == {"static": 1, "monotone": 30, "replaced": 6, "reweighted": 6}
    assert [task.time("replaced", trial) for trial in (4, 5, 29)] == [0, 1, 5]
    assert task.test("monotone").noise == pytest.approx(config.drift.noise)
    assert task.test("reweighted").class_weights == task.validation("reweighted", 25).class_weights


def test_class_weights_pick_out_classes(configure, digits):
    config = configure()
    task = Task(config.task(), load_summary(digits), 0)
    clean = task.validation("static", 0)
    weighted = replace(clean, class_weights=(0, 0, 0, 1, 0, 0, 0, 0, 0, 0))
    threes = replace(clean, rows=clean.rows[load_dataset(digits).labels[clean.rows] == 3])
    bench = Scorer(digits, config.training, "cpu", 1)
    found = bench.run(task.train_rows, task.hyperparameters(task.start), 0, [weighted, threes])
    assert found["scores"][weighted.key] == pytest.approx(found["scores"][threes.key], abs=1e-5)


def test_no_training_is_paid_for_twice(configure, digits, tmp_path, trained):
    run(configure(), digits, tmp_path)
    assert len(trained) == len(list((tmp_path / "trainings").rglob("*.json"))) >= 6 + 3
    trained.clear()
    run(configure(methods=["start"]), digits, tmp_path, "others")
    assert not trained


def test_a_changed_setting_or_image_is_never_served_from_the_cache(configure, digits, tmp_path):
    data = load_dataset(digits)
    save_dataset(replace(data, images=data.images.swapaxes(1, 2)), tmp_path / "turned")
    variants = [
        (configure(), digits),
        (configure(training={"steps": 3}), digits),
        (configure(drift={"noise": 0.2}), digits),
        (configure(split={"train": 0.5}), digits),
        (configure(), tmp_path / "turned"),
    ]
    shared = [run(*variant, tmp_path / "cache")[0].loss for variant in variants]
    assert len({tuple(losses) for losses in shared}) == len(variants)


def test_an_interrupted_job_keeps_its_trainings(configure, digits, tmp_path, trained, monkeypatch):
    unbroken = run(configure(), digits, tmp_path / "a")
    total, train = len(trained), Trainer.train
    trained.clear()

    def interrupted(*given):
        if len(trained) == 4:
            raise KeyboardInterrupt
        train(*given)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "train", interrupted)
        run(configure(), digits, tmp_path / "b")
    resumed = run(configure(), digits, tmp_path / "b")
    assert resumed[0].equals(unbroken[0]) and resumed[1] == unbroken[1]
    assert len(trained) == total


def test_overlapped_searches_give_the_same_tables(
    configure, digits, tmp_path, trained, monkeypatch
):
    config = configure(methods=["random", "start", "quadratic-dfo"])
    in_turn, total = run(config, digits, tmp_path / "a"), len(trained)
    monkeypatch.setitem(trainings.LANES, "cpu", 3)
    at_once = run(config, digits, tmp_path / "b")
    assert at_once[0].equals(in_turn[0]) and at_once[1] == in_turn[1]
    assert len(trained) == 2 * total


@pytest.mark.filterwarnings("ignore:.*budget")
def test_diverged_trainings_are_failed_trials(configure, digits, tmp_path):
    space = configure().space.model_dump() | {"learning_rate": {"low": 1e15, "high": 1e20}}
    methods = ["random", "tobyqa-trust-region", "quadratic-dfo"]
    trials, budgets = run(configure(space=space, methods=methods), digits, tmp_path)
    assert len(trials) == 18 and trials.failed.all() and trials.loss.isna().all()
    assert all(np.isfinite(row["test_accuracy"]) and row["test_accuracy"] < 0.2 for row in budgets)


def test_a_missing_gpu_is_one_clear_error(configure, digits, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match=r"no usable GPU.*preset=cpu"):
        run(configure(device="cuda"), digits, tmp_path)
