import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tobyqa import Choice, Float, Int, Ordered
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


NESTED = {
    "nesterov": Choice([False, True], when={"kind": "heavy"}),
    "kind": Choice(["plain", "heavy"], when={"solver": ["sgd"]}),
    "solver": Choice(["sgd", "adam", "lion"]),
    "layers": Int(1, 4),
    "third": Int(16, 250, step=16, when={"layers": range(3, 99)}),
    "batch": Ordered([16, 32, 64, 128]),
    "warmup": Float(0, 1, step=0.1, when={"batch": [64, 128], "solver": ["adam", "lion"]}),
    "pinned": Float(2, 2, when={"solver": "adam"}),
}


def test_conditions_agree_with_plain_code_and_with_snap():
    space = NamedSpace(NESTED)
    raw = np.random.default_rng(0).uniform(-0.2, 1.2, (300, len(space.lower)))
    snapped = space.snap(raw)
    assert (space.snap(snapped) == snapped).all()
    for row, point in zip(raw, snapped, strict=True):
        p = space.decode(point)
        assert ("kind" in p) == (p["solver"] == "sgd")
        assert ("nesterov" in p) == (p.get("kind") == "heavy")
        assert ("third" in p) == (p["layers"] >= 3)
        assert ("warmup" in p) == (p["batch"] >= 64 and p["solver"] != "sgd")
        assert ("pinned" in p) == (p["solver"] == "adam")
        assert space.encode(p) == pytest.approx(point, abs=1e-12)
        assert (space.snap(row) == point).all()
        assert space.from_unit(space.to_unit(p)) == p


@pytest.mark.parametrize(
    ("parameter", "values"),
    [
        (Int(16, 70, step=16), [16, 32, 48, 64]),
        (Float(-0.3, 0.3, step=0.1), [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]),
        (Float(0, 1, step=1 / 3), [0, 1 / 3, 2 / 3, 1]),
        (Ordered(["low", "mid", "high"]), ["low", "mid", "high"]),
        (Choice({"a": min, "b": max}), [min, max]),
        (Int(3, 5, step=7), [3]),
    ],
)
def test_every_value_has_an_equal_share_of_the_unit_range(parameter, values):
    space, size = NamedSpace({"x": parameter}), 10 * len(values)
    drawn = [space.from_unit([unit])["x"] for unit in (np.arange(size) + 0.5) / size]
    assert drawn == [value for value in values for _ in range(10)]
    assert [space.from_unit([end])["x"] for end in (0, 1)] == [values[0], values[-1]]


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ({"solvr": ["sgd"]}, "'x' depends on 'solvr'"),
        ({"solver": ["sdg"]}, "condition of 'x'.*'sdg'"),
        ({"solver": []}, "allows no value"),
        ({"rate": [0.5]}, "'rate', which is continuous"),
        ({"child": [1]}, "cycle.*'child'"),
        ({"x": [1]}, "cycle"),
        ("solver", "`when` of 'x'"),
    ],
)
def test_a_bad_condition_is_refused_by_name(when, message):
    space = {"solver": Choice(["sgd"]), "rate": Float(0, 1), "child": Int(0, 1, when={"x": 1})}
    with pytest.raises((TypeError, ValueError), match=message):
        NamedSpace(space | {"x": Int(0, 3, when=when)})


def test_a_start_is_never_dropped_for_a_parent_that_it_left_out():
    with pytest.raises(ValueError, match=r"'third'.*'layers'"):
        NamedSpace(NESTED, {"third": 32})
    assert NamedSpace(NESTED, {"third": 32, "layers": 4}).start["third"] == 32
