"""Repeats, replicates and the measuring of an answer, against plain arithmetic."""

import numpy as np
import pytest

from tobyqa import Float
from tobyqa.rules.adaptive.confirmation import blend
from tobyqa.rules.adaptive.record import Record
from tobyqa.rules.adaptive.wide.cube import Cube
from tobyqa.rules.adaptive.wide.phase import Wide
from tobyqa.rules.adaptive.wide.rows import Rows
from tobyqa.rules.base import Observation
from tobyqa.space import NamedSpace

DOMAIN = NamedSpace({"x": Float(0, 1)}).domain(1000)


def record_of(places, values, times=None):
    record = Record(1)
    for place, value, time in zip(places, values, times or range(len(places)), strict=True):
        record.add(Observation(np.array([place], dtype=float), float(time), float(value), None))
    return record


PLACES = np.array([0.1, 0.7, 0.4, 0.1, 0.9, 0.5, 0.7, 0.2])


@pytest.mark.parametrize("slope", [0, 0.3, -1e6])
def test_two_repeats_on_one_line_make_an_objective_exact(slope):
    values = np.sin(40 * PLACES) + slope * np.arange(8)
    assert not record_of(PLACES[:6], values[:6]).repeats.exact
    record = record_of(PLACES, values)
    assert record.repeats.exact and record.repeats.slope == pytest.approx(slope, abs=1e-9)
    assert PLACES[record.exact_best()] == PLACES[np.sin(40 * PLACES).argmin()]
    assert record.exact_value(2)[0] == pytest.approx(np.sin(16) + 7 * slope)


@pytest.mark.parametrize("extra", [1e-9 * np.arange(8) ** 2, np.arange(8) > 4])
def test_any_other_drift_does_not(extra):
    assert not record_of(PLACES, np.sin(40 * PLACES) + extra).repeats.exact


def test_repeats_within_one_window_say_nothing_of_the_next():
    record = record_of([0.1, 0.2, 0.1, 0.2, 0.3], [1, 2, 1, 2, 9], times=[0, 0, 0, 0, 1])
    assert not record.repeats.exact and record.repeats.freedom == 0


def test_the_scatter_of_repeats_estimates_the_noise():
    rng, places = np.random.default_rng(0), np.tile([0.1, 0.3, 0.5, 0.7], 2)
    places[4:] = places[4:][::-1]
    values = 5 * places + np.arange(8) + 0.2 * rng.normal(size=(400, 8))
    variances = [record_of(places, row).repeats.scatter ** 2 for row in values]
    assert np.mean(variances) == pytest.approx(0.04, rel=0.12)


def test_replicates_share_a_row_without_their_outlier():
    places = [*np.linspace(0, 0.9, 200), 1, 1, 1, 1]
    record = record_of(places, [0] * 200 + [1.0, 1.2, -50, 1.1])
    rows = Rows(record, Cube(DOMAIN))
    for index in range(204):
        rows.add(index, 0.0, 0.1)
    table = rows.table()
    assert len(rows) == 201 and table.has_outliers
    assert (table.values[-1], table.weights[-1]) == pytest.approx((1.1, 3))
    assert table.times[-1] == pytest.approx(np.mean([200, 201, 203]))


def test_a_flood_of_results_is_fitted_in_bounded_size_and_keeps_the_best():
    places = np.random.default_rng(0).random(1000)
    wide = Wide(DOMAIN, np.random.default_rng(0), record_of(places, (places - 0.3) ** 2))
    assert len(wide.models.table.rows) < 150
    assert wide.estimate().point == pytest.approx(0.3, abs=0.005)


def test_measurements_overrule_a_model_that_is_sure_and_wrong():
    value, error = blend(5.0, 0.01, np.array([1.1, 0.9]), 0.1, has_outliers=False)
    assert value == pytest.approx(1.0, abs=0.01) and 0.07 < error < 0.12


def test_one_wild_measurement_does_not_where_there_are_outliers():
    assert blend(5.0, 0.1, np.array([-40.0]), 0.1, has_outliers=True)[0] == 5.0
