import subprocess
import sys

import numpy as np
import pytest

from tobyqa.outliers import credible
from tobyqa.quadratic import fit_quadratic, fit_what_is_determined, measure_geometry
from tobyqa.saddle import SaddleSystem


@pytest.mark.parametrize("seed", range(5))
def test_the_saddle_system_is_generalised_least_squares(seed):
    rng = np.random.default_rng(seed)
    root, values = rng.normal(size=(12, 20)), rng.normal(size=12)
    kernel, effects = root @ root.T, rng.normal(size=(12, 4)) * [1, 10, 0.1, 1]
    system = SaddleSystem(kernel, effects)
    precision = effects.T @ np.linalg.solve(kernel, effects)
    expected = np.linalg.solve(precision, effects.T @ np.linalg.solve(kernel, values))
    multipliers, coefficients = system.solve(values)
    assert coefficients == pytest.approx(expected)
    assert kernel @ multipliers == pytest.approx(values - effects @ expected)
    assert -system.inverse()[12:, 12:] == pytest.approx(np.linalg.inv(precision))
    assert system.solve_columns(np.eye(16)) == pytest.approx(system.inverse())


@pytest.mark.parametrize("entry", [0.0, np.nan])
def test_a_singular_or_broken_system_is_refused(entry):
    with pytest.raises(np.linalg.LinAlgError):
        SaddleSystem(np.eye(3), np.full((3, 1), entry))


@pytest.mark.parametrize("time_unit", [1e-9, 1, 1e9])
def test_a_quadratic_with_drift_is_recovered(time_unit):
    rng = np.random.default_rng(0)
    offsets, lags = rng.normal(size=(15, 3)), np.arange(15.0)
    gradient, hessian = np.array([1, -2, 3]), np.array([[2, 1, 0], [1, -1, 4], [0, 4, 5]])
    spatial = offsets @ gradient + 0.5 * np.einsum("ij,jk,ik->i", offsets, hessian, offsets)
    model = fit_quadratic(offsets, lags * time_unit, 7 + spatial + 0.5 * lags, ridge=1e-10)
    assert (model.constant, model.drift * time_unit) == pytest.approx((7, 0.5))
    assert model.gradient == pytest.approx(gradient)
    assert model.hessian == pytest.approx(hessian, abs=1e-6)
    assert model.change(offsets) == pytest.approx(spatial, abs=1e-6)


def test_the_drift_error_is_calibrated():
    rng = np.random.default_rng(0)
    scores = []
    for _ in range(300):
        offsets, square = rng.normal(size=(30, 3)), rng.normal(size=(3, 3))
        values = 0.5 * (offsets @ square * offsets).sum(axis=1) + 0.1 * rng.normal(size=30)
        model = fit_quadratic(offsets, np.arange(30.0), values, ridge=2 * 0.1**2)
        scores.append(model.drift / model.drift_error(values))
    assert np.std(scores) == pytest.approx(1, abs=0.15)


def test_steps_along_one_line_tell_nothing_of_drift():
    lags = np.arange(6.0)
    offsets = np.outer(lags, [0.6, 0.8])
    geometry = measure_geometry(offsets, lags)
    assert len(geometry.directions) == 1 and geometry.time_share < 1e-12
    model = fit_what_is_determined(offsets, lags, 5 * lags, 1e-6, geometry)
    assert (model.drift, model.drift_error(5 * lags)) == (0, np.inf)
    assert model.gradient == pytest.approx([3, 4])


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ([1, 2, 3, 500], 4),
        ([1, 2, 3, 1e9, np.nan], 3),
        ([1, 2, 1e30, 1e30, 1e30], 2),
        ([1, 1, 1, 2], 4),
        ([0.3, 0.1 + 0.2, 2], 3),
        ([np.nan], 0),
    ],
)
def test_huge_values_are_told_from_bad_ones(values, kept):
    assert credible(np.array(values, dtype=float), 1e3).tolist() == [
        i < kept for i in range(len(values))
    ]


def test_lapack_is_scipys_own_and_spares_its_import():
    code = """
import sys, numpy, tobyqa
tobyqa.Optimizer({"x": tobyqa.Float(0, 1)}, 8).run(lambda p: p["x"])
assert "scipy.linalg" not in sys.modules
import scipy.linalg
matrix = numpy.random.default_rng(0).random((9, 9))
assert (tobyqa.lapack.lapack().dgetrf(matrix)[0] == scipy.linalg.lu_factor(matrix)[0]).all()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
