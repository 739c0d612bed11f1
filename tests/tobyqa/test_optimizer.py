"""The parts of the interface that are the same whatever the rules."""

import math
import subprocess
import sys
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import linregress

from tobyqa import Float, Optimizer
from tobyqa.rules.trust_region import TrustRegion


def optimizer(budget=12, **options):
    return Optimizer({"time": Float(0, 1)}, budget, rules="trust-region", **options)


def finished():
    opt = optimizer()
    for i in range(12):
        trial = opt.ask()
        opt.tell(trial, math.nan if i == 5 else (trial.params["time"] - 0.4) ** 2 + 0.5 * i)
    return opt


def test_a_second_tell_and_an_unknown_trial_are_refused():
    opt = optimizer()
    opt.tell(opt.ask(), 1.0)
    with pytest.raises(ValueError, match="trial 0 has been told already"):
        opt.tell(0, 2.0)
    with pytest.raises(ValueError, match="trial 1 was never asked for"):
        opt.tell(1, 2.0)
    assert [trial.value for trial in opt.trials] == [1.0]


@pytest.mark.parametrize(
    ("value", "time", "message"),
    [
        (None, 1, "one real number"),
        ("0.5", 1, "one real number"),
        (np.ones(2), 1, "one real number"),
        (1j, 1, "one real number"),
        (1, math.nan, "finite"),
        (1, pd.NaT, "finite"),
        (1, "2024-01-01", "or a datetime"),
        (1, np.datetime64("NaT"), "finite"),
        (1, None, "one clock"),
        (1, datetime(2024, 1, 1), "one clock"),
    ],
)
def test_a_bad_tell_leaves_the_trial_pending(value, time, message):
    opt = optimizer()
    opt.tell(opt.ask(), 0.0, time=0)
    trial = opt.ask()
    with pytest.raises((TypeError, ValueError), match=message):
        opt.tell(trial, value, time)
    assert opt.pending == [trial]
    opt.tell(trial, np.ones(1, np.float32), time=np.int64(1))
    assert (opt.trials[1].value, opt.pending) == (1.0, [])


def test_a_caller_may_take_its_dict_apart_but_not_tell_of_another_point():
    opt = optimizer()
    first, second = opt.ask(), opt.ask()
    first.params["epochs"] = first.params.pop("time")
    opt.tell(first, 1.0)
    opt.recommend().clear()
    assert opt.trials[0].params == opt.recommend() == {"time": 0.5}
    second.params["time"] = 0.123
    with pytest.raises(ValueError, match="`add`"):
        opt.tell(second, 1.0)


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        ([datetime(2024, 3, day, 12, tzinfo=ZoneInfo("Europe/Paris")) for day in (30, 31)], 82800),
        ([date(2024, 2, 28), pd.Timestamp("2024-03-01")], 172800),
        ([pd.Timedelta(0), np.timedelta64(2, "m")], 120),
    ],
    ids=["summer-time", "date", "duration"],
)
def test_times_are_counted_in_real_seconds(times, seconds):
    opt = Optimizer({"a": Float(1, 1)}, 2)
    for value, time in enumerate(times):
        opt.tell(opt.ask(), value, time)
    assert 1 / opt.summary().drift == pytest.approx(seconds)


def test_drift_over_days_is_shown_by_the_day_with_its_standard_error():
    opt, values = Optimizer({"a": Float(1, 1)}, 5), [0.0, 1.2, 1.9, 3.3, 3.9]
    for day, value in enumerate(values):
        opt.tell(opt.ask(), value, date(2025, 1, 1 + day))
    line = linregress(range(5), values)
    title = opt.summary().plot(Figure().subplots()).get_title()
    assert title == f"Drift: {line.slope:+.3g} ± {line.stderr:.2g} per day"


def test_ask_survives_rules_whose_fit_is_singular():
    class Singular(TrustRegion):
        def propose(self, pending):
            raise np.linalg.LinAlgError

    opt = Optimizer({"a": Float(0, 1)}, 5, rules=Singular)
    assert len({opt.ask().params["a"] for _ in range(5)}) == 5


def test_no_recommendation_before_a_result():
    with pytest.raises(RuntimeError, match="no trial has finished"):
        optimizer().recommend()


def test_run_records_failures_and_keeps_an_interrupted_trial(caplog):
    opt, seen = optimizer(), []

    def objective(params):
        seen.append(params)
        if len(seen) == 2:
            raise MemoryError("too large")
        if len(seen) == 4:
            raise KeyboardInterrupt
        return params["time"]

    with pytest.raises(KeyboardInterrupt):
        opt.run(objective)
    opt.run(objective)
    assert seen[3] == seen[4] and len(opt.trials) == 12
    assert [trial.number for trial in opt.trials if trial.failed] == [1]
    assert "too large" in caplog.text


def test_the_summary_reads_well():
    summary = finished().summary()
    assert "Drift: +0.5 ± " in str(summary) and "12, of which 1 failed" in str(summary)
    table = pd.DataFrame(summary.table())
    assert table.time.tolist() == list(range(12))
    truth = ((table["params.time"] - 0.4) ** 2 + 5.5).where(table.number != 5)
    assert table.corrected.tolist() == pytest.approx(truth.tolist(), abs=0.01, nan_ok=True)


def test_the_plot_shows_observed_and_corrected_values():
    summary = finished().summary()
    lines = {line.get_label(): line for line in summary.plot(Figure().subplots()).lines}
    assert np.ptp(lines["observed"].get_ydata()) > 5
    assert np.ptp(lines["corrected for drift"].get_ydata()) < 0.3
    assert lines["failed or off the scale"].get_xdata().tolist() == [5]


@pytest.mark.parametrize("progress", [False, True])
def test_progress_is_shown_on_request_only(progress, capsys):
    optimizer(progress=progress).run(lambda params: params["time"])
    assert ("12/12" in capsys.readouterr().err) == progress


def test_a_masked_value_is_a_failure_and_not_zero():
    opt = optimizer()
    for losses in ([math.nan], [2.0, math.nan]):
        opt.tell(opt.ask(), np.ma.masked_invalid(losses).mean())
    assert [trial.failed for trial in opt.trials] == [True, False]
    assert opt.summary().value == 2


def test_editing_a_finished_trial_leaves_the_record_alone():
    opt = finished()
    opt.trials[0].params.clear()
    assert opt.trials[0].params == {"time": 0.5}


def test_import_needs_only_numpy_and_scipy():
    code = """
import sys
before = set(sys.modules)
import tobyqa
assert not {"scipy.linalg", "scipy.optimize", "scipy.stats"} & set(sys.modules)
new = {name.partition(".")[0] for name in set(sys.modules) - before}
print(*sorted(new & {"optuna", "matplotlib", "pandas", "torch", "tqdm", "sklearn", "optverify"}))
print(tobyqa.optuna.TobyqaSampler.__name__)
"""
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert output.stdout.split() == ["TobyqaSampler"], output.stderr
