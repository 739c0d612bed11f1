import math
import pickle
from datetime import datetime, timedelta

import numpy as np
import optuna
import pytest
from optuna.pruners import MedianPruner
from optuna.trial import TrialState

from tobyqa.optuna import TobyqaPruner, TobyqaSampler
from tobyqa.optuna.regression import Term, regress


def bowl(params):
    return (params["a"] - 0.3) ** 2 + (params["b"] - 0.6) ** 2


def training(level=lambda number: 0.02 * number, steps=1, sign=1, early_share=1.0):
    """Its reports come down to the bowl plus the level."""

    def objective(trial):
        loss = bowl({name: trial.suggest_float(name, 0, 1) for name in "ab"})
        for step in range(steps):
            left = 1 - (step + 1) / steps
            felt = 1 - left * (1 - early_share)
            trial.report(value := sign * (loss + left + felt * level(trial.number)), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    return objective


def run(objective, sampler=None, pruner=None, sign=1, trials=30):
    direction = "minimize" if sign > 0 else "maximize"
    sampler = sampler or TobyqaSampler()
    study = optuna.create_study(sampler=sampler, pruner=pruner, direction=direction)
    study.optimize(objective, n_trials=trials)
    return study


def pruned(study):
    return [trial.number for trial in study.trials if trial.state == TrialState.PRUNED]


@pytest.mark.parametrize("steps", [1, 4])
@pytest.mark.parametrize("sign", [1, -1])
def test_trials_that_the_stock_pruner_stops_inform_the_summary(steps, sign):
    study = run(training(steps=steps, sign=sign), sign=sign)
    summary = study.sampler.summary(study)
    assert set(range(15, 30)) <= set(pruned(study))
    assert [t.number for t in summary.trials if t.kind == "pruned"] == pruned(study)
    assert not any(trial.failed for trial in summary.trials)
    assert summary.value == pytest.approx(sign * (bowl(summary.params) + 0.02 * 29), abs=0.02)
    assert summary.drift == pytest.approx(sign * 0.02, abs=0.002)
    assert bowl(summary.params) < 0.01


def test_a_trial_pruned_before_any_completed_is_inferred_later():
    def objective(trial):
        value = training()(trial)
        if trial.number == 0:
            raise optuna.TrialPruned
        return value

    study = run(objective, pruner=optuna.pruners.NopPruner(), trials=14)
    assert study.sampler.summary(study).trials[0].value == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_bad_start_is_not_taken_to_promise_a_good_end(sign):
    """Among the first trials it does, but far beyond them training diverges."""

    def final(rate):
        return 1 - rate + 0.02 * math.sin(60 * rate) if rate < 0.5 else 5.0

    def objective(trial):
        rate = trial.suggest_float("rate", 0, 1)
        trial.report(sign * (2 + rate), 0)
        if rate >= 0.5:
            raise optuna.TrialPruned
        trial.report(sign * final(rate), 1)
        return sign * final(rate)

    study = run(objective, sign=sign, trials=25)
    summary = study.sampler.summary(study)
    assert final(summary.params["rate"]) < 0.7 and len(pruned(study)) <= 12
    assert min(sign * trial.value for trial in summary.trials if not trial.failed) > 0.45


@pytest.mark.parametrize(
    "reports", [[1.4, 1.4001, 1.5, 1.6, 1.65], [1.4, 1.4001, 1.4002, 1.4, 1.4]], ids=str
)
def test_first_reports_that_nearly_agree_give_no_wild_value(reports):
    study = optuna.create_study(sampler=TobyqaSampler(), pruner=optuna.pruners.NopPruner())
    for report, final in zip([*reports, 2.0], [0.26, 0.37, 0.17, 1.3, 1.6, None], strict=True):
        (trial := study.ask()).suggest_float("a", 0, 1)
        trial.report(report, 0)
        study.tell(trial, final, None if final else TrialState.PRUNED)
    summary = study.sampler.summary(study)
    assert 0.5 < summary.trials[-1].value < 5 and summary.value_error < 5


def test_a_study_with_pruned_trials_resumes_exactly():
    whole, broken = (run(training(steps=3), pruner=TobyqaPruner(), trials=n) for n in (20, 11))
    broken.sampler, broken.pruner = TobyqaSampler(), pickle.loads(pickle.dumps(broken.pruner))
    broken.optimize(training(steps=3), n_trials=9)
    assert [t.params for t in broken.trials] == [t.params for t in whole.trials]


def test_regression_agrees_with_least_squares_on_ample_data():
    rng = np.random.default_rng(0)
    inputs = np.vstack([rng.normal(size=(100, 2)), [6, -5]]) * [1, 30]
    rows = np.column_stack([inputs, np.ones(101)])
    targets = rows[:-1] @ [0.5, -0.01, 7] + rng.normal(0, 0.1, 100)
    terms = [Term.line(column, 10, 0.5) for column in inputs.T]
    (value,), (error,) = regress(terms, targets, targets.std())
    solution, (squares,), *_ = np.linalg.lstsq(rows[:-1], targets)
    leverage = rows[-1] @ np.linalg.solve(rows[:-1].T @ rows[:-1], rows[-1])
    assert value == pytest.approx(rows[-1] @ solution, abs=1e-3)
    assert error == pytest.approx(math.sqrt(squares / 97 * (1 + leverage)), rel=0.2)


REPORTS = {  # from the final value, the parameters and a standard normal number
    "offset": lambda final, params, shock: final + 1 + params["a"] ** 2 / 3,
    "noisy": lambda final, params, shock: final + 1 + 0.03 * shock,
    "multiple": lambda final, params, shock: 3 * final,
    "another metric": lambda final, params, shock: 500 * (final + 0.01 * shock) + 40,
}


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
def test_inferred_values_are_near_the_truth_and_within_their_errors(report):
    misses, errors = [], []
    for seed in range(4):
        finals, rng = [], np.random.default_rng(seed)

        def objective(trial, finals=finals, rng=rng):
            params = {name: trial.suggest_float(name, 0, 1) for name in "ab"}
            finals.append(bowl(params) + 0.01 * trial.number)
            trial.report(report(finals[-1], params, rng.normal()), 0)
            if trial.should_prune():
                raise optuna.TrialPruned
            return finals[-1]

        study = run(objective, optuna.samplers.RandomSampler(seed), trials=25)
        with TobyqaSampler().following(study) as follower:
            for number in pruned(study):
                value, error, _ = follower.reports.final_value(study.trials[number])
                misses.append(abs(value - finals[number]))
                errors.append(error)
    assert np.mean(np.array(misses) <= 1.96 * np.array(errors) + 1e-5) >= 0.9
    assert np.median(misses) < 0.06 and np.median(errors) < 0.15


@pytest.mark.parametrize(
    ("rate", "sign", "early_share"), [(0.05, 1, 1), (-0.05, 1, 1), (0.05, -1, 1), (0.05, 1, 0.2)]
)
def test_drift_does_not_change_which_trials_the_pruner_stops(rate, sign, early_share):
    def stopped(rate, pruner):
        objective = training(lambda number: rate * number, 4, sign, early_share)
        return set(pruned(run(objective, optuna.samplers.RandomSampler(0), pruner(), sign, 30)))

    steady = stopped(0, TobyqaPruner)
    assert len(steady) >= 15 and len(stopped(rate, TobyqaPruner) ^ steady) <= 2
    assert len(stopped(rate, MedianPruner) ^ stopped(0, MedianPruner)) >= 4


def test_the_pruner_on_a_clock_that_is_noted_at_the_end():
    def objective(trial):
        value = training(steps=3)(trial)
        trial.set_user_attr("day", datetime(2024, 1, 1) + timedelta(days=trial.number))
        return value

    study = run(objective, TobyqaSampler(time=lambda t: t.user_attrs["day"]), TobyqaPruner(), 1, 15)
    study.enqueue_trial({"a": 1.0, "b": 0.0})  # the search itself may try no poor point so late
    study.optimize(objective, n_trials=15)
    assert 15 in pruned(study) and len(set(range(20, 30)) - set(pruned(study))) >= 3
    assert study.sampler.summary(study).drift * 86400 == pytest.approx(0.02, abs=0.004)


def test_the_pruner_keeps_the_stock_settings_and_stops_a_trial_that_reports_nan():
    def objective(trial):
        trial.suggest_float("a", 0, 1)
        for step in range(5):
            trial.report(math.nan if trial.number in (1, 5) else 1.0, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return 1.0

    study = run(objective, pruner=TobyqaPruner(n_startup_trials=3, n_warmup_steps=2), trials=8)
    assert pruned(study) == [5] and study.trials[5].last_step == 2
