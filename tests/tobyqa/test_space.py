import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tobyqa import Choice, Float, Int
from tobyqa.space import NamedSpace

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)


@quick
@given(st.floats(1e-300, 1e300), st.floats(1e-300, 1e300), st.booleans(), st.floats(0, 1))
def test_floats_stay_in_range_and_both_ends_survive(one, other, log, unit):
    low, high = sorted([one, other])
    space = NamedSpace({"x": Float(low, high, log)})
    assert low <= space.decode(unit * space.upper)["x"] <= high
    for end in (low, high):
        assert space.decode(space.encode({"x": end})) == {"x": end}


@quick
@given(st.lists(st.integers(1, 10**12), min_size=3, max_size=3), st.booleans())
def test_every_integer_survives(numbers, log):
    low, _, high = sorted(numbers)
    space = NamedSpace({"i": Int(low, high, log)})
    for number in numbers:
        assert space.decode(space.snap(space.encode({"i": number}))) == {"i": number}


def test_neighbouring_floats_on_a_log_scale():
    space = NamedSpace({"x": Float(1e10, math.nextafter(1e10, 2e10), log=True)})
    assert np.isfinite(space.start_point).all()


def test_integers_get_equal_shares_of_the_cube():
    space = NamedSpace({"i": Int(-1, 2)})
    drawn = [space.decode(np.array([unit]))["i"] for unit in (np.arange(400) + 0.5) / 400]
    assert [drawn.count(i) for i in range(-1, 3)] == [100] * 4


def test_types_are_declared_not_guessed():
    start = NamedSpace({"x": Float(1, 100), "i": Int(np.int64(1), 1e2)}).start
    assert start["x"] == 50.5 and type(start["i"]) is int


def test_options_may_be_any_objects():
    options = [np.zeros(2), [64, 64], 1, True, None, len]
    space = NamedSpace({"c": Choice(options)})
    for option in options:
        assert space.decode(space.encode(space.admit({"c": option})))["c"] is option
    assert space.admit({"c": [64, 64]})["c"] is options[1]


@pytest.mark.parametrize(
    "parameter",
    [
        Float(1, 0),
        Float(0, 1, log=True),
        Float(0, math.inf),
        Float(math.nan, 1),
        Float(-1e308, 1e308),
        Float("1e-3", 1),
        Int(0.5, 3),
        Int(0, 2**63),
        Choice([]),
        Choice("abc"),
        Choice({"a", "b"}),
        Choice(3),
        (0, 1),
    ],
)
def test_a_bad_parameter_is_refused_by_name(parameter):
    with pytest.raises((ValueError, TypeError), match="'width'"):
        NamedSpace({"width": parameter})


@pytest.mark.parametrize("start", [{"x": 1.5}, {"i": 2.5}, {"c": "z"}, {"y": 0}])
def test_a_bad_start_is_refused_by_name(start):
    space = {"x": Float(0, 1), "i": Int(0, 5), "c": Choice(["a", "b"])}
    with pytest.raises(ValueError, match=repr(*start)):
        NamedSpace(space, start)


def test_a_space_past_the_limit_is_refused_at_once():
    with pytest.raises(ValueError, match="500"):
        NamedSpace({"c": Choice(range(10**12))})
