"""What `goal="track"` promises, through the interfaces that users call."""

import json
import math
import pickle
import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import optuna
import pytest

import tobyqa
from tobyqa import Choice, Float, Int, Optimizer
from tobyqa.command.main import main
from tobyqa.optuna import TobyqaSampler

SQUARE = {"a": Float(0, 1), "b": Float(0, 1)}


def bowl(p, centre=(0.3, 0.65)):
    return (p["a"] - centre[0]) ** 2 + 2 * (p["b"] - centre[1]) ** 2


def well(p, centre):
    return -math.exp(-12 * math.dist((p["a"], p["b"]), centre) ** 2)


def circle(turns):
    return 0.5 + 0.3 * math.cos(2 * math.pi * turns), 0.5 + 0.3 * math.sin(2 * math.pi * turns)


def track(value, count, noise=0.0, time=lambda i: None, space=SQUARE, limits=None, **options):
    """`value` and `limits` get the parameters and the trial's number."""
    opt, rng = Optimizer(space, None, goal="track", **options), np.random.default_rng(1)
    for _ in range(count):
        trial = opt.ask()
        params, number = trial.params, trial.number
        loss = value(params, number) + noise * rng.standard_normal()
        opt.tell(trial, loss, time(number), constraints=limits and limits(params, number))
    return opt


def values(opt, value):
    return np.array([value(trial.params, trial.number) for trial in opt.trials])


def points(opt):
    return np.array([list(trial.params.values()) for trial in opt.trials])


def sliding(p, i):
    return bowl(p, (0.2 + i / 100, 0.8 - i / 120))


def test_follows_a_sliding_optimum_and_answers_for_the_present():
    opt = track(lambda p, i: sliding(p, i) + 0.02 * i, 60, noise=0.005)
    assert values(opt, sliding)[20:].mean() < 0.01  # the best fixed point loses 0.03
    summary = opt.summary()
    assert sliding(summary.params, 59) < 0.004
    assert summary.value == pytest.approx(0.02 * 59, abs=0.02)
    for a, b in (0.6, 0.5), (0.9, 0.2):
        guess, truth = opt.predict({"a": a, "b": b}), sliding({"a": a, "b": b}, 59) + 0.02 * 59
        assert abs(guess.value - truth) < 3 * guess.error < 0.3


def test_affine_drift_and_the_units_of_time_and_value_change_no_trial():
    def noisy(p, i):
        return sliding(p, i) + 0.3 * (i > 25) * p["a"] + 0.01 * math.sin(1e4 * i * i)

    times = np.random.default_rng(0).exponential(size=40).cumsum()
    plain = track(noisy, 40, time=times.item)
    drifting = track(lambda p, i: noisy(p, i) + 3 * times[i] - 50, 40, time=times.item)
    rescaled = track(lambda p, i: 1e40 * noisy(p, i), 40, time=lambda i: 1e-9 * times[i])
    np.testing.assert_array_equal(points(drifting), points(plain))
    np.testing.assert_array_equal(points(rescaled), points(plain))
    assert drifting.summary().drift - plain.summary().drift == pytest.approx(3, abs=1e-6)


def test_finds_the_optimum_again_after_a_jump_and_at_once_after_a_return():
    def value(p, i):
        return well(p, (0.75, 0.3) if 35 <= i < 65 else (0.25, 0.7))

    regrets = 1 + values(track(value, 80, noise=0.02), value)
    assert np.median(regrets[45:65]) < 0.1
    assert np.median(regrets[68:]) < 0.1


@pytest.mark.parametrize("jump", [2.0, -2.0, 1e6, -1e6])
def test_a_jump_in_the_level_is_got_over(jump):
    opt = track(lambda p, i: bowl(p) + jump * (i >= 25), 60, noise=0.005)
    assert np.median(values(opt, lambda p, i: bowl(p))[48:]) < 0.02
    assert opt.summary().value == pytest.approx(jump, abs=0.05)


def test_keeps_up_with_a_quick_cycle_at_uneven_dates():
    hours = np.random.default_rng(0).uniform(0.8, 1.2, 90).cumsum()

    def value(p, i):
        return bowl(p, circle(hours[i] / 12))

    opt = track(value, 90, 0.005, lambda i: datetime(2025, 1, 1) + timedelta(hours=hours[i]))
    assert values(opt, value)[60:].mean() < 0.02  # to be one trial behind loses 0.036


def test_goes_back_to_a_rejected_region_though_nothing_changes_nearby():
    def value(p, i):
        return min(well(p, (0.2, 0.2)), 2 * well(p, (0.8, 0.8)) * (i > 40))

    opt = track(value, 200, noise=0.02)
    assert np.median(values(opt, value)[-20:]) < -1.7


@pytest.mark.parametrize("bad", [math.nan, 1e9, 1e100])
def test_keeps_out_of_a_region_that_fails(bad):
    def value(p, i):
        return bad if p["a"] > 0.55 or i == 20 else bowl(p, (0.4, 0.3 + i / 150))

    opt = track(value, 45)
    assert (points(opt)[20:, 0] > 0.55).sum() <= 3
    assert value(opt.recommend(), 44) < 0.01


def test_follows_a_constraint_that_moves():
    def limits(p, i):
        return {"a": 0.45 + i / 300 - p["a"]}

    opt = track(lambda p, i: bowl(p), 50, noise=0.003, limits=limits)
    assert (values(opt, lambda p, i: limits(p, i)["a"])[15:] > 0).mean() < 0.15
    answer = opt.recommend()
    assert limits(answer, 49)["a"] <= 0 and bowl(answer) < bowl({"a": 0.68, "b": 0.65})
    with pytest.raises(tobyqa.InfeasibleError):
        track(lambda p, i: bowl(p), 10, limits=lambda p, i: {"never": 1 + p["a"]}).recommend()


def test_follows_a_change_of_the_best_option_in_a_conditional_space():
    space = {
        "solver": Choice(["sgd", "adam", "lion"]),
        "momentum": Float(0, 1, when={"solver": ["sgd"]}),
        "depth": Int(1, 8),
    }

    def value(p, i):
        wrong = p["solver"] != ("adam" if i < 30 else "sgd")
        return wrong + (p["depth"] - 6) ** 2 / 20 + (p.get("momentum", 0.7) - 0.7) ** 2

    opt = track(value, 60, noise=0.02, space=space)
    losses = values(opt, value)
    assert np.median(losses[18:30]) < 0.1 and np.median(losses[48:]) < 0.1
    assert opt.recommend()["solver"] == "sgd"


def test_pending_trials_differ_and_results_may_come_in_any_order():
    opt = Optimizer(SQUARE, None, goal="track")
    for round_ in range(12):
        trials = [opt.ask() for _ in range(4)]
        assert len({tuple(trial.params.values()) for trial in trials}) == 4
        for trial in reversed(trials):
            opt.tell(trial, bowl(trial.params, (0.2 + round_ / 30, 0.6)), time=trial.number)
    assert bowl(opt.recommend(), (0.2 + 11 / 30, 0.6)) < 0.005


@pytest.mark.parametrize("time", [lambda i: 5, lambda i: i // 6, lambda i: i + 1e9 * (i > 12)])
def test_times_may_tie_or_pause(time):
    assert bowl(track(lambda p, i: bowl(p), 26, time=time).recommend()) < 0.003


def test_a_constant_objective_is_no_trouble():
    assert track(lambda p, i: 7.0, 25).summary().value == pytest.approx(7.0)


def test_memory_stays_flat_over_earlier_results_which_are_put_to_use():
    opt, rng, sizes = Optimizer(SQUARE, None, goal="track"), np.random.default_rng(0), []
    for _ in range(2):
        for a, b in rng.random((1000, 2)).tolist():
            opt.add({"a": a, "b": b}, bowl({"a": a, "b": b}))
        assert bowl(opt.ask().params) < 0.01
        sizes.append(len(pickle.dumps(opt.rules)))
    assert sizes[1] < 1.1 * sizes[0] < 40_000
    assert len(opt.summary().corrected) == 2000


def test_a_journal_resumes_exactly_and_asking_for_answers_changes_nothing(tmp_path):
    whole = track(sliding, 36)
    for _ in range(3):
        with Optimizer(SQUARE, None, goal="track", journal=tmp_path / "study.jsonl") as opt:
            for _ in range(12):
                trial = opt.ask()
                opt.tell(trial, sliding(trial.params, trial.number))
                if trial.number % 5 == 0:
                    opt.summary()
            found = points(opt)
    np.testing.assert_array_equal(found, points(whole))


def test_the_command_remembers_the_goal(tmp_path, capsys):
    space, study = tmp_path / "space.toml", str(tmp_path / "study.jsonl")
    space.write_text("[a]\nlow = 0.0\nhigh = 1.0\n[b]\nlow = 0.0\nhigh = 1.0\n")
    for expected in track(sliding, 9).trials:
        main(["ask", study, *["--space", str(space), "--goal", "track"] * (not expected.number)])
        assert json.loads(capsys.readouterr().out)["params"] == expected.params
        main(["tell", study, str(expected.number), repr(expected.value)])


def test_the_optuna_sampler_tracks():
    def objective(trial):
        return sliding({name: trial.suggest_float(name, 0, 1) for name in "ab"}, trial.number)

    study = optuna.create_study(sampler=TobyqaSampler(goal="track"))
    study.optimize(objective, n_trials=45)
    assert np.mean([trial.value for trial in study.trials[25:]]) < 0.005
    with pytest.raises(ValueError, match="Cubic rules have no goal 'track'"):
        TobyqaSampler(goal="track", rules="cubic")
    with pytest.raises(ValueError, match="goal must be one of"):
        TobyqaSampler(goal="follow")


def test_needs_bounds():
    with pytest.raises(ValueError, match="needs a lower and an upper bound"):
        tobyqa.minimize(lambda x: x @ x, [1.0, 2.0], budget=20, goal="track")


def test_proposals_import_no_more_of_scipy_than_its_lapack():
    script = """
import sys, tobyqa
opt = tobyqa.Optimizer({"a": tobyqa.Float(0, 1)}, 25, goal="track")
while opt.remaining:
    trial = opt.ask()
    opt.tell(trial, (trial.params["a"] - 0.3) ** 2)
assert not {"scipy.linalg", "scipy.special", "scipy.optimize"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
