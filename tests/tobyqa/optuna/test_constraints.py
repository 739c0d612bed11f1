import optuna
import pytest

import tobyqa
from tobyqa.optuna import TobyqaSampler

WAYS = ["constraints_func", *(["set_constraint"] * hasattr(optuna.Trial, "set_constraint"))]


def run(way, limit=0.8, trials=30, **options):
    def excess(trial):
        return trial.params["x"] + trial.params["y"] - limit

    def objective(trial):
        x, y = (trial.suggest_float(name, 0, 1) for name in "xy")
        if way == "set_constraint":
            trial.set_constraint("size", excess(trial))
        return (x - 0.7) ** 2 + (y - 0.7) ** 2 + 0.02 * trial.number

    measure = None if way == "set_constraint" else lambda trial: [excess(trial)]
    study = optuna.create_study(sampler=TobyqaSampler(constraints_func=measure, **options))
    study.optimize(objective, n_trials=trials)
    return study


@pytest.mark.parametrize("way", WAYS)
def test_the_answer_is_feasible_and_near_the_limit(way):
    study = run(way)
    answer = study.sampler.recommend(study)
    assert sum(answer.values()) <= 0.8
    assert answer == pytest.approx({"x": 0.4, "y": 0.4}, abs=0.06)
    name = "size" if way == "set_constraint" else "0"
    told = [trial.constraints for trial in study.sampler.summary(study).trials]
    assert told == [{name: sum(trial.params.values()) - 0.8} for trial in study.trials]


@pytest.mark.parametrize("way", WAYS)
def test_finding_nothing_feasible_is_said(way):
    study = run(way, limit=-1, trials=8)
    assert not study.sampler.summary(study).feasible
    with pytest.raises(tobyqa.InfeasibleError):
        study.sampler.recommend(study)


@pytest.mark.parametrize("way", WAYS)
def test_rules_that_know_no_constraints_refuse_them(way):
    with pytest.raises(ValueError, match="take no constraints"):
        run(way, rules="trust-region")
