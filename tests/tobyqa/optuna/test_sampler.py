import math
import pickle
from datetime import datetime, timedelta

import numpy as np
import optuna
import pytest

import tobyqa
from tobyqa.rules.base import Proposal
from tobyqa.rules.trust_region import TrustRegion


def bowl(a, b):
    return (a - 0.3) ** 2 + (math.log10(b) + 1) ** 2 / 4


def drifting(trial):
    a, b = trial.suggest_float("a", 0, 1), trial.suggest_float("b", 1e-3, 1, log=True)
    return bowl(a, b) + 0.5 * trial.number


def study_with(rules="trust-region", direction="minimize", pruner=None, **options):
    sampler = tobyqa.optuna.TobyqaSampler(seed=0, rules=rules, **options)
    return optuna.create_study(sampler=sampler, direction=direction, pruner=pruner)


def regret(study):
    return bowl(**study.sampler.recommend(study))


def params(study):
    return [trial.params for trial in study.trials]


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_the_recommendation_beats_the_misled_best_trial(rules, direction, sign):
    study = study_with(rules, direction)
    study.optimize(lambda trial: sign * drifting(trial), n_trials=24)
    assert regret(study) < 2e-3 < bowl(**study.best_params)
    assert study.sampler.summary(study).drift == pytest.approx(sign * 0.5, abs=0.01)


def test_every_kind_of_distribution(rules):
    def objective(trial):
        assert trial.suggest_float("pinned", 2, 2) == 2
        return (
            (trial.suggest_float("grid", 0.1, 0.7, step=0.1) - 0.6) ** 2 * 10
            + (trial.suggest_int("even", 0, 10, step=2) - 8) ** 2 / 20
            + (math.log2(trial.suggest_int("width", 1, 256, log=True)) - 5) ** 2 / 20
            + (trial.suggest_categorical("kind", ["a", None]) is not None)
        )

    study = study_with(rules)
    study.optimize(objective, n_trials=30)
    assert objective(optuna.trial.FixedTrial(study.sampler.recommend(study))) < 0.35


@pytest.mark.parametrize("how", ["new sampler", "pickled"])
def test_a_resumed_study_equals_an_unbroken_one(rules, how):
    whole, broken = study_with(rules, budget=6), study_with(rules, budget=6)
    whole.enqueue_trial({"a": 0.9, "b": 0.9})
    broken.enqueue_trial({"a": 0.9, "b": 0.9})
    whole.optimize(drifting, n_trials=14)
    for count in (1, 4, 4, 5):
        broken.optimize(drifting, n_trials=count)
        broken.sampler.recommend(broken)
        fresh = study_with(rules, budget=6).sampler
        broken.sampler = (
            fresh if how == "new sampler" else pickle.loads(pickle.dumps(broken.sampler))
        )
    assert params(broken) == params(whole)


def test_a_reused_sampler_carries_nothing_over(rules):
    first = study_with(rules)
    first.optimize(drifting, n_trials=9)
    second = optuna.create_study(sampler=first.sampler, study_name=first.study_name)
    second.optimize(drifting, n_trials=9)
    assert params(second) == params(first)


def test_takes_over_from_another_sampler(rules):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(drifting, n_trials=12)
    study.sampler = study_with(rules).sampler
    study.optimize(drifting, n_trials=6)
    assert len(study.sampler.summary(study).trials) == 18 and regret(study) < 5e-3


def test_enqueued_failed_and_pruned_trials(rules):
    def objective(trial):
        if trial.number in (0, 6):
            raise OSError("before any parameter")
        value = drifting(trial)
        if trial.number == 9:
            trial.report(-100, step=0)
            raise optuna.TrialPruned
        return {11: math.nan, 12: -math.inf}.get(trial.number, value)

    study = study_with(rules)
    study.optimize(objective, n_trials=14, catch=OSError)
    study.enqueue_trial({"a": 0.77})
    study.enqueue_trial({"a": 0.11, "b": 0.5})
    study.optimize(objective, n_trials=14)
    told = {trial.number: trial for trial in study.sampler.summary(study).trials}
    assert [told[n].params for n in (14, 15)] == params(study)[14:16]
    assert [number for number in told if told[number].failed] == [9, 11, 12]
    assert regret(study) < 0.01


def test_hyperband_does_not_hide_trials():
    def objective(trial):
        trial.report(value := drifting(trial), step=0)
        trial.should_prune()
        return value

    study = study_with(pruner=optuna.pruners.HyperbandPruner(1, 9))
    plain = study_with()
    for each in (study, plain):
        each.optimize(objective, n_trials=12)
    assert params(study) == params(plain)


def test_time_from_the_user():
    def objective(trial):
        if trial.number in (0, 8):
            raise OSError("before it notes its time")
        trial.set_user_attr("day", trial.number)
        return drifting(trial)

    study = study_with(time=lambda t: datetime(2024, 1, 1) + timedelta(days=t.user_attrs["day"]))
    study.optimize(objective, n_trials=20, catch=OSError)
    assert study.sampler.summary(study).drift * 86400 == pytest.approx(0.5, abs=0.01)


def test_clear_refusals():
    study = study_with()
    with pytest.raises(RuntimeError, match="nothing to recommend"):
        study.sampler.recommend(study)
    several = optuna.create_study(sampler=study.sampler, directions=["minimize"] * 2)
    with pytest.raises(ValueError, match="one objective"):
        several.optimize(drifting, n_trials=1)


def test_a_repeat_is_exact():
    class Repeating(TrustRegion):
        def propose(self, pending):
            return Proposal(self.history.points[0].copy(), "repeat")

    first = {f"x{i}": i / 7 for i in range(1, 7)}
    study = study_with(Repeating)
    study.enqueue_trial(first)
    study.optimize(lambda t: sum(t.suggest_float(n, 1e-5, 3, log=True) for n in first), n_trials=3)
    assert params(study) == [first] * 3


def test_it_proposes_what_an_optimizer_would(monkeypatch):
    # Only the stream of random numbers differs, so both are given the same one.
    monkeypatch.setattr(
        np.random, "SeedSequence", lambda *_, real=np.random.SeedSequence, **__: real(0)
    )
    space = {"a": tobyqa.Float(0, 1), "b": tobyqa.Float(1e-3, 1, log=True)}
    study, optimizer = study_with("adaptive", budget=14), tobyqa.Optimizer(space, 14)
    study.optimize(drifting, n_trials=14)
    for theirs in study.trials:
        optimizer.tell(trial := optimizer.ask(), theirs.value)
        assert trial.params == pytest.approx(theirs.params, abs=1e-6)
