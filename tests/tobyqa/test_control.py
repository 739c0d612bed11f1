"""Drift that the control shares cancels, whatever its shape, and is put back in the summary."""

import json
import math

import numpy as np
import pytest

from tobyqa import Float, Optimizer
from tobyqa.command.main import main

SPACE = {"x": Float(0, 1), "y": Float(0, 1)}
LEVELS = np.random.default_rng(0).integers(-40, 40, 2000) / 4  # sums with them round alike


def bowl(params):
    return round(((params["x"] - 0.3) ** 2 + (params["y"] - 0.6) ** 2) * 2**20) / 2**20


def run(levels, count=20, control=lambda level, number: level + 7, sign=1, **options):
    optimizer = Optimizer(SPACE, 20, maximize=sign < 0, **options)
    for _ in range(count):
        trial = optimizer.ask()
        level = levels[trial.number]
        measured = control(level, trial.number)
        value = sign * (bowl(trial.params) + level)
        optimizer.tell(trial, value, control=measured and sign * measured)
    return optimizer


@pytest.mark.parametrize(
    "options", [{}, {"sign": -1}, {"goal": "track"}, {"rules": "trust-region"}]
)
def test_the_search_is_the_one_without_drift(options):
    drifting = run(LEVELS, **options)
    still = run(np.full(20, LEVELS[0]), control=lambda *_: None, **options)
    assert [t.params for t in drifting.trials] == [t.params for t in still.trials]
    ours, plain, sign = drifting.summary(), still.summary(), options.get("sign", 1)
    rise = sign * (LEVELS[19] - LEVELS[0])
    assert ours.params == plain.params
    assert ours.value == pytest.approx(plain.value + rise)
    np.testing.assert_allclose(ours.corrected, plain.corrected + rise)
    slope = np.polyfit(range(20), sign * LEVELS[:20], 1)[0]
    assert ours.drift == pytest.approx(plain.drift + slope)
    if plain.has_model:
        point = {"x": 0.2, "y": 0.2}
        assert ours.predict(point).value == pytest.approx(plain.predict(point).value + rise)
        assert ours.gain == plain.gain


@pytest.mark.parametrize("missing", [None, math.nan, math.inf])
def test_a_control_that_is_measured_once_a_window_stands_until_the_next(missing):
    levels = np.repeat(LEVELS[:4], 5)
    sparse = run(levels, control=lambda level, number: missing if number % 5 else level + 7)
    assert sparse.recommend() == run(levels).recommend()


def test_it_lives_through_a_journal_a_table_and_a_long_log(tmp_path):
    whole = run(LEVELS)
    run(LEVELS, 12, journal=tmp_path / "study").close()
    resumed = run(LEVELS, 8, journal=tmp_path / "study")
    assert resumed.trials == whole.trials and whole.trials[3].control == LEVELS[3] + 7

    copy = Optimizer(SPACE, 20)
    copy.add_table(whole.summary().table(), time="time", control="control")
    assert bowl(copy.recommend()) < 1e-3

    long = Optimizer({"x": Float(0.5, 0.5)}, None)
    long.add_table([{"x": 0.5, "value": 1.0, "c": c} for c in LEVELS.tolist()], control="c")
    assert [trial.control for trial in long.trials] == LEVELS.tolist()


def test_a_control_that_is_no_number_is_refused_and_the_trial_stays_pending():
    optimizer = Optimizer(SPACE, 20)
    with pytest.raises(TypeError, match="control"):
        optimizer.tell(optimizer.ask(), 1.0, control="high")
    assert len(optimizer.pending) == 1


def test_the_command_takes_it(tmp_path):
    with Optimizer(SPACE, 20, journal=tmp_path / "study") as optimizer:
        optimizer.ask(lease=math.inf)
    main(["tell", str(tmp_path / "study"), "0", "2", "--control", "-1e-3"])
    assert json.loads((tmp_path / "study").read_text().splitlines()[-1])["control"] == -1e-3
