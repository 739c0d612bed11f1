"""Several workers with the same seed on one storage."""

import multiprocessing

import optuna
import pytest

from tobyqa.optuna import TobyqaSampler, attributes, distributions
from tobyqa.optuna import sampler as sampler_module
from tobyqa.rules.trust_region import TrustRegion


def workers(count, storage, **options):
    shared = {"storage": storage, "study_name": "shared", "load_if_exists": True}
    return [optuna.create_study(sampler=TobyqaSampler(**options), **shared) for _ in range(count)]


def bowl(trial):
    a, b = trial.suggest_float("a", 0, 1), trial.suggest_float("b", 0, 1)
    return (a - 0.3) ** 2 + (b - 0.6) ** 2 + 0.1 * trial.number


def assert_kept_apart(study, team_size):
    """No two that ran together are equal, and few repeat an earlier one to measure the noise."""
    points = [tuple(trial.params.values()) for trial in study.trials]
    for start in range(0, len(points), team_size):
        assert len(set(points[start : start + team_size])) == team_size
    repeats = [trial for trial in study.sampler.summary(study).trials if trial.kind == "repeat"]
    assert len(points) - len(set(points)) == len(repeats) <= 5


def regret(study):
    return bowl(optuna.trial.FixedTrial(study.sampler.recommend(study)))


def test_a_parameter_that_is_suggested_late(rules):
    team = workers(4, optuna.storages.InMemoryStorage(), budget=32, rules=rules)
    for _ in range(8):
        running = [(worker, worker.ask()) for worker in team]
        for _, trial in running:
            trial.suggest_float("a", 0, 1)
        for worker, trial in running:
            worker.tell(trial, bowl(trial))
    assert_kept_apart(team[0], 4)
    assert regret(team[0]) < 0.01


@pytest.mark.parametrize("order", [1, -1])
def test_workers_that_all_read_before_any_writes(order, monkeypatch):
    """Each worker's write is held up until the next one has made its whole proposal."""
    team, waiting = workers(3, optuna.storages.InMemoryStorage(), budget=18), []

    def slow_write(*arguments):
        if waiting:
            waiting.pop().suggest_float("a", 0, 1)
        attributes.store_proposal(*arguments)

    monkeypatch.setattr(sampler_module, "store_proposal", slow_write)
    for _ in range(6):
        running = [(worker, worker.ask()) for worker in team]
        waiting += [trial for _, trial in running[::order]]
        waiting.pop().suggest_float("a", 0, 1)
        waiting.clear()
        for worker, trial in running:
            worker.tell(trial, bowl(trial))
    assert_kept_apart(team[0], 3)


def test_threads(rules):
    (study,) = workers(1, None, rules=rules)
    study.optimize(bowl, n_trials=24, n_jobs=4)
    assert len(study.sampler.summary(study).trials) == 24
    assert len({tuple(trial.params.values()) for trial in study.trials[:12]}) == 12


def journal(path):
    return optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(path)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes(tmp_path):
    (study,) = workers(1, journal(tmp_path / "log"))
    context = multiprocessing.get_context("fork")
    together = context.Barrier(4)

    def overlapping(trial):
        value = bowl(trial)
        together.wait(60)  # a trial that finished early could rightly be repeated by a late one
        return value

    def work():
        (worker,) = workers(1, journal(tmp_path / "log"), budget=24)
        for _ in range(6):
            together.wait(60)
            worker.optimize(overlapping, n_trials=1)

    processes = [context.Process(target=work) for _ in range(4)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert_kept_apart(study, 4)
    assert regret(study) < 0.01


def test_another_worker_finishes_a_long_proposal():
    first, second = workers(2, optuna.storages.RDBStorage("sqlite:///:memory:"))
    names = [f'a "long" näme {i:060}' for i in range(30)]
    first.optimize(lambda trial: sum(trial.suggest_float(n, 0, 1) for n in names), n_trials=1)
    begun = first.ask()
    begun.suggest_float(names[0], 0, 1)
    stored = attributes.stored_proposal(second.trials[-1])
    resumed = optuna.Trial(second, begun._trial_id)
    assert resumed.suggest_float(names[-1], 0, 1) == stored[names[-1]][1] and list(stored) == names


def test_each_worker_plans_for_the_end_of_the_whole_study():
    left = []

    class Counting(TrustRegion):
        made = 0

        def propose(self, pending):
            left.append(self.domain.budget - self.made)
            self.made += 1
            return super().propose(pending)

    team = workers(3, optuna.storages.InMemoryStorage(), budget=12, rules=Counting)
    for worker in team * 5:
        worker.optimize(bowl, n_trials=1)
    assert left[-9:] == [6, 5, 4, 3, 2, 1, 12, 11, 10]


@pytest.mark.parametrize("options", [1, 2, 3, 4])
def test_the_first_trial_is_overtaken_before_it_has_stored_anything(options, monkeypatch):
    """It has seen no finished trial, so it goes to the start without a proposal."""
    first, second, third = workers(3, optuna.storages.InMemoryStorage())

    def objective(trial):
        return bowl(trial) + trial.suggest_categorical("c", range(options))

    def slow_start(*arguments):
        if len(first.trials) == 1:
            second.optimize(objective, n_trials=1)
            third.optimize(objective, n_trials=1)
        return distributions.start_value(*arguments)

    monkeypatch.setattr(sampler_module, "start_value", slow_start)
    first.optimize(objective, n_trials=1)
    assert len({tuple(trial.params.values()) for trial in first.trials}) == 3
