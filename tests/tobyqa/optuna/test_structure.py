"""Define-by-run objectives. The objective itself, given a FixedTrial, judges each answer."""

import math
import warnings

import numpy as np
import optuna
import pytest

from tobyqa.optuna import TobyqaSampler


def kernels(trial):
    loss = (math.log10(trial.suggest_float("C", 1e-2, 1e2, log=True)) - 1) ** 2 / 4
    kernel = trial.suggest_categorical("kernel", ["linear", "rbf", "poly"])
    if kernel == "poly":
        return loss + abs(trial.suggest_int("degree", 2, 5) - 4) / 10
    if kernel == "rbf":
        return loss + 0.4 + (trial.suggest_float("gamma", 0, 1) - 0.2) ** 2
    return loss + 0.6


def nested(trial):
    if trial.suggest_categorical("model", ["tree", "svm"]) == "tree":
        return 0.7 + abs(trial.suggest_int("depth", 1, 20) - 6) / 20
    return kernels(trial)


def layers(trial):
    count = trial.suggest_int("n_layers", 1, 4)
    widths = [trial.suggest_int(f"units_{i}", 4, 128, log=True) for i in range(count)]
    return abs(count - 2) / 4 + np.mean((np.log2(widths) - 5.5) ** 2) / 8


def both(trial):
    a, b = (trial.suggest_categorical(name, [False, True]) for name in "ab")
    loss = (trial.suggest_float("x", 0, 1) - 0.3) ** 2
    return loss + ((trial.suggest_float("y", 0, 1) - 0.8) ** 2 if a and b else 0.4)


def either(trial):
    a, b = (trial.suggest_categorical(name, "pqr") for name in "ab")
    loss = (trial.suggest_float("x", 0, 1) - 0.3) ** 2
    return loss + ((trial.suggest_float("y", 0, 1) - 0.8) ** 2 if "r" in (a, b) else 0.4)


def threshold(trial):
    x = trial.suggest_float("x", 0, 1)
    return (x - 0.75) ** 2 + ((trial.suggest_float("y", 0, 1) - 0.2) ** 2 if x > 0.6 else 0.3)


def diagonal(trial):
    x, y = (trial.suggest_float(name, 0, 1) for name in "xy")
    extra = (trial.suggest_float("z", 0, 1) - 0.2) ** 2 if x + y > 1.1 else 0.3
    return (x - 0.7) ** 2 + (y - 0.6) ** 2 + extra


def range_by_option(trial):
    adam = trial.suggest_categorical("solver", ["sgd", "adam"]) == "adam"
    rate = trial.suggest_float("rate", *((1e-5, 1e-2) if adam else (1e-2, 1)), log=True)
    return (math.log10(rate) + 3) ** 2 / 4


def simplex(trial):
    x = trial.suggest_float("x", 0, 1)
    y = trial.suggest_float("y", 0, 1 - x)
    return 2 * ((x - 0.6) ** 2 + (y - 0.3) ** 2)


def narrowing(trial):
    first = trial.suggest_int("first", 1, 12)
    second = trial.suggest_int("second", 1, first)
    return ((first - 9) ** 2 + (second - 7) ** 2) / 50


def by_number(trial):
    if trial.number % 2 == 0:
        trial.suggest_float("sometimes", 0, 1)
    return (trial.suggest_float("x", 0, 1) - 0.3) ** 2


EXPLAINED = [kernels, nested, layers, both, threshold, range_by_option, simplex, narrowing]
OBJECTIVES = [*EXPLAINED, either, diagonal, by_number]


def study_with(seed=0, budget=30, **options):
    return optuna.create_study(sampler=TobyqaSampler(seed, budget, **options))


def judged(study, objective):
    """The true loss of the answer, the answer, and what the objective took from it."""
    answer = study.sampler.recommend(study)
    with warnings.catch_warnings(action="error"):  # FixedTrial only warns of a value out of range
        return objective(trial := optuna.trial.FixedTrial(answer)), answer, trial.params


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_the_answer_is_whole_at_every_trial_and_good_in_the_end(objective):
    losses = []
    for seed in range(3):
        study = study_with(seed)
        for _ in range(30):
            study.optimize(lambda trial: objective(trial) + 0.03 * trial.number, n_trials=1)
            loss, answer, used = judged(study, objective)
        assert answer == used or objective not in EXPLAINED
        assert study.sampler.summary(study).drift == pytest.approx(0.03, abs=0.01)
        losses.append(loss)
    assert np.median(losses) < 0.05


def random_program(rng, prefix="p", depth=0):
    """An objective whose parameters, tests and ranges are drawn at random."""
    steps = [
        (f"{prefix}{i}", rng.integers(4), rng.random(), rng.integers(3), rng.random() < 0.2)
        for i in range(rng.integers(1, 4))
    ]
    branches = {
        name: random_program(rng, name, depth + 1)
        for name, *_ in steps
        if depth < 2 and rng.random() < 0.5
    }

    def program(trial):
        loss, share = 0.0, 1.0
        for name, kind, best, test, moving in steps:
            high = 1 + round(4 * share) if moving else 5
            if kind == 0:
                share = "abc".index(trial.suggest_categorical(name, "abc")) / 2
            elif kind == 1:
                share = trial.suggest_int(name, 0, high) / 5
            else:
                share = trial.suggest_float(name, 0, high, step=[None, 0.25][kind - 2]) / 5
            loss += (share - best) ** 2
            if name in branches and [share > 0.4, share < 0.6, round(5 * share) % 2][test]:
                loss += branches[name](trial) - 0.1
        return loss

    return program


@pytest.mark.parametrize("seed", range(20))
def test_any_program_gets_a_whole_answer(seed):
    program, study = random_program(np.random.default_rng(seed)), study_with(seed, 24)
    for _ in range(4):
        study.optimize(program, n_trials=6)
        judged(study, program)


def test_conditions_reach_the_model():
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(lambda trial: nested(trial) + layers(trial), n_trials=50)
    with TobyqaSampler().following(study) as follower:
        found = {name: each.when for name, each in follower.layout.parameters.items() if each.when}
    assert found == {
        "depth": {"model": ["tree"]},
        "C": {"model": ["svm"]},
        "kernel": {"model": ["svm"]},
        "degree": {"kernel": ["poly"]},
        "gamma": {"kernel": ["rbf"]},
        **{f"units_{i}": {"n_layers": list(range(i + 1, 5))} for i in (1, 2, 3)},
    }


@pytest.mark.parametrize("objective", [nested, simplex, diagonal])
def test_a_resumed_study_equals_an_unbroken_one(objective):
    whole = study_with()
    whole.optimize(objective, n_trials=18)
    storage = optuna.storages.RDBStorage("sqlite:///:memory:")
    stored = {"storage": storage, "study_name": "s", "load_if_exists": True}
    for count in (5, 6, 7):
        broken = optuna.create_study(sampler=TobyqaSampler(), **stored)
        broken.optimize(objective, n_trials=count)
    assert [t.params for t in broken.trials] == [t.params for t in whole.trials]
    assert broken.sampler.recommend(broken) == whole.sampler.recommend(whole)


def accuracy(low, high):
    def objective(trial):
        c, x = trial.suggest_float("C", low, high, log=True), trial.suggest_float("x", 0, 1)
        return (math.log10(c) - 1) ** 2 / 10 + (x - 0.3) ** 2

    return objective


@pytest.mark.parametrize(
    ("before", "after", "best"),
    [((0.01, 1), (0.01, 100), 10), ((0.01, 100), (0.01, 1), 1), ((0.1, 1), (1e3, 1e4), 1e3)],
    ids=["wider", "narrower", "far away"],
)
@pytest.mark.parametrize("new_sampler", [False, True])
def test_a_changed_range(before, after, best, new_sampler):
    study = study_with()
    study.optimize(accuracy(*before), n_trials=15)
    study.sampler = TobyqaSampler() if new_sampler else study.sampler
    study.optimize(accuracy(*after), n_trials=15)
    loss, answer, _ = judged(study, accuracy(*after))
    summary = study.sampler.summary(study)
    assert answer == {"C": pytest.approx(best, rel=0.4), "x": pytest.approx(0.3, abs=0.06)}
    assert summary.value == pytest.approx(loss, abs=0.02) and len(summary.trials) == 30


@pytest.mark.parametrize("seed", range(3))
def test_a_changed_range_that_also_depends_on_an_option(seed):
    def objective(trial, low=0.0):
        adam = trial.suggest_categorical("solver", ["sgd", "adam"]) == "adam"
        return (trial.suggest_float("rate", *((low, 1) if adam else (2, 3))) - 0.2) ** 2

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
    study.optimize(objective, n_trials=20)
    study.sampler = TobyqaSampler(seed)
    study.optimize(lambda trial: objective(trial, low=0.6), n_trials=10)
    assert judged(study, lambda trial: objective(trial, low=0.6))[0] == pytest.approx(
        0.16, abs=0.03
    )


def test_changed_options_and_kinds_come_with_the_trials_of_an_older_study():
    def objective(trial, options, suggest):
        costs = {"gone": -1, "a": 0.5, "b": 0.3, "new": 0}
        return costs[trial.suggest_categorical("k", options)] + (suggest("n", 1, 9) - 4) ** 2 / 20

    def today(trial):
        return objective(trial, ["b", "new", "a"], trial.suggest_int)

    old, study = study_with(), study_with()
    old.optimize(lambda t: objective(t, ["a", "gone", "b"], t.suggest_float), n_trials=10)
    study.add_trials(old.trials)
    study.optimize(today, n_trials=20)
    assert study.sampler.recommend(study) == {"k": "new", "n": 4}
    assert [t.params for t in study.sampler.summary(study).trials] == [
        t.params for t in study.trials
    ]


def with_z(trial, z=None):
    x = trial.suggest_float("x", 0, 1)
    return (x - 0.3) ** 2 + ((trial.suggest_float("z", 0, 1) if z is None else z) - 0.8) ** 2


@pytest.mark.parametrize("assume", [None, {"z": 0.1}])
def test_an_added_parameter(assume):
    study = study_with(assume=assume)
    study.optimize(lambda trial: with_z(trial, z=0.1), n_trials=12)
    for _ in range(18):
        study.optimize(with_z, n_trials=1)
        loss, *_ = judged(study, with_z)
    assert loss < 0.01


def test_a_removed_parameter():
    study = study_with()
    study.optimize(with_z, n_trials=15)
    study.optimize(lambda trial: with_z(trial, z=0.1), n_trials=15)
    summary = study.sampler.summary(study)
    assert summary.params == {"x": pytest.approx(0.3, abs=0.06)}
    assert summary.value == pytest.approx(0.49, abs=0.03)


def test_a_branch_first_seen_in_the_last_trial_does_not_outdate_the_others():
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        return (x - 0.3) ** 2 + (trial.suggest_float("rare", 1, 2) if x == 0.123 else 0)

    study = study_with()
    study.optimize(objective, n_trials=15)
    study.enqueue_trial({"x": 0.123})
    study.optimize(objective, n_trials=1)
    assert judged(study, objective)[0] < 1e-3
