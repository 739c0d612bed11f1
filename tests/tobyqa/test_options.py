"""A value means the option, or the bound, that a person would take it for."""

import copy
import enum
import functools
import io
import json
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tobyqa import Choice, Float, Int, JournalError, Optimizer, Ordered
from tobyqa.space import NamedSpace
from tobyqa.vector_space import VectorSpace


class Settings:
    def __init__(self, size):
        self.size = size


class Mode(enum.Enum):
    FAST, SLOW = "fast", "slow"


def through_csv(values):
    text = pd.DataFrame({"c": values, "other": 1}).to_csv()
    return pd.read_csv(io.StringIO(text))["c"]


JOURNEYS = {
    "copy": copy.deepcopy,
    "json": lambda values: json.loads(json.dumps(values)),
    "numpy": lambda values: [np.array(value)[()] for value in values],
    "series": lambda values: pd.Series(values).to_numpy(),
    "nullable": lambda values: pd.Series(values).convert_dtypes(),
    "csv": through_csv,
}


@pytest.mark.parametrize("journey", JOURNEYS.values(), ids=JOURNEYS)
@pytest.mark.parametrize(
    "options",
    [
        [(32, 32), 32, (32,), (), ((32, 32), (1, 2))],
        [None, 1, 2.5, 0.1 + 0.2],
        [True, False, "auto"],
        ["sqrt", None, 0.5, 10**6, 10**6 + 1],
        [{1: (2, 3)}, {"a": None}, {}],
    ],
    ids=str,
)
def test_options_survive_the_ways_that_values_travel(options, journey):
    space = NamedSpace({"c": Choice(options)})
    for option, value in zip(options, journey(options), strict=True):
        assert space.admit({"c": value})["c"] is option


@pytest.mark.parametrize(
    ("options", "value", "index"),
    [
        ([1, True], np.True_, 1),
        ([True, 1], np.int64(1), 1),
        ([1.0, 1], np.int8(1), 1),
        ([0.1, 0.2], np.float32(0.2), 1),
        ([None, math.nan], float("nan"), 1),
        ([(1, 2), [1, 2]], [1, 2], 1),
        ([np.ones(3), np.ones(2)], (1, 1), 1),
        ([{"a"}, {"b", "c"}], ["c", "b"], 1),
        ([Settings(1), Settings(2)], Settings(2), 1),
        (list(Mode), "slow", 1),
        ([Path("a"), Path("b")], "b", 1),
        (["1", 1], np.str_("1"), 0),
    ],
)
def test_the_nearest_option_wins(options, value, index):
    assert NamedSpace({"c": Ordered(options)}).admit({"c": value})["c"] is options[index]


@pytest.mark.parametrize(
    ("options", "value"),
    [([(32, 32), 7], 32), ([32, 7], [32, 32]), ([[], 7], 0), ([lambda: 1, 7], lambda: 2)],
)
def test_a_value_is_not_stretched_to_an_option(options, value):
    with pytest.raises(ValueError, match=r"'c' = .* is outside"):
        NamedSpace({"c": Choice(options)}).admit({"c": value})


def test_a_value_that_may_be_two_options_is_refused():
    with pytest.raises(ValueError, match="ambiguous"):
        NamedSpace({"c": Choice([(1, 2), range(1, 3)])}).admit({"c": [1, 2]})


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_at_a_bound_is_forgiven(dtype):
    for low, high in 10 ** np.sort(np.random.default_rng(0).uniform(-8, 8, (50, 2))):
        ends = np.logspace(math.log10(low), math.log10(high), 2).astype(dtype)
        for kind in (Float(low, high), Float(low, high, log=True), Float(low, low)):
            assert NamedSpace({"x": kind}, {"x": ends[0]}).start["x"] == pytest.approx(low)
        x = VectorSpace(ends.astype(float), [(low, None), (low, high)], 1.0).start["x"]
        assert low <= x[0] and x[1] <= high
        with pytest.raises(ValueError, match="outside"):
            NamedSpace({"x": Float(low, high, log=True)}, {"x": low * 0.9999})
    space = NamedSpace({"x": Float(0, 1), "i": Int(1, 64), "s": Float(0, 1, step=0.1)})
    rounded = {"x": 0.3 - 0.1 * 3, "i": np.exp(np.log(dtype(64))), "s": dtype(0.7)}
    assert space.admit(rounded) == {"x": 0, "i": 64, "s": 0.7}


def test_a_pickled_optimizer_knows_its_options():
    space = {"c": Choice([1000, 0.25, math.nan]), "x": Float(0, 1, when={"c": 1000})}
    opt = Optimizer(space, 12, start={"c": 1000, "x": 0.9})
    opt.add({"c": 0.25}, 2.0)
    while opt.remaining:
        trial = opt.ask()
        opt, trial = pickle.loads(pickle.dumps(opt)), pickle.loads(pickle.dumps(trial))
        opt.tell(trial, trial.params.get("x", 2.0))
    assert opt.recommend() == {"c": 1000, "x": pytest.approx(0, abs=0.05)}
    assert [trial.params.get("x") for trial in opt.trials].count(0.9) == 1


def scaled(factor):
    return lambda x: factor * x


def study(path, options, budget=6):
    return Optimizer({"c": Choice(options), "x": Float(0, 1)}, budget, journal=path)


@pytest.mark.parametrize(
    "make",
    [
        Settings,
        scaled,
        lambda n: functools.partial(round, ndigits=n),
        lambda n: Settings(Settings(n)).__init__,
        lambda n: np.eye(60)[np.arange(60) != 30] * np.where(np.arange(60) == 29, n, 1),
    ],
)
def test_results_follow_their_options_when_these_are_swapped(tmp_path, make):
    before, after = [make(1), make(2)], [make(2), make(1)]
    study(tmp_path / "j", before).run(lambda p: 1 + (p["c"] is before[1]))
    trials = study(tmp_path / "j", after).trials
    assert [t.value for t in trials] == [1 + (t.params["c"] is after[0]) for t in trials]
    assert {t.value for t in trials} == {1, 2}


def test_options_that_read_alike_or_were_edited_need_names(tmp_path):
    with pytest.raises(JournalError, match=r"options of 'c' apart.*names"):
        study(tmp_path / "j", [lambda x: x, lambda x: -x])
    study(tmp_path / "j", [Settings(1), Settings(2)]).run(lambda p: p["c"].size)
    with pytest.raises(JournalError, match=r"'size': 2.*edited"):
        study(tmp_path / "j", [Settings(1), Settings(3)])
    named = study(tmp_path / "j", {"small": Settings(1), "large": Settings(3)})
    assert {getattr(t.params["c"], "size", None) for t in named.trials if t.value == 2} == {None}
    assert named.recommend()["c"].size == 1


def test_sets_are_the_same_in_every_process(tmp_path):
    code = (
        "import sys; from tobyqa import *\n"
        "space = {'c': Choice([set('abcdef'), (frozenset('uvwxyz'), 1)])}\n"
        "opt = Optimizer(space, 30, journal=sys.argv[1]); opt.tell(opt.ask(), 1.0)"
    )
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", code, tmp_path / "j"], env=environment, check=True)
    events = [json.loads(line).get("event") for line in (tmp_path / "j").open()]
    assert events == [None, "ask", "tell", "ask", "tell"]
