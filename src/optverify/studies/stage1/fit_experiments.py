"""Experiments on one fit. Each takes a generator and yields the rows of one random case."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from optverify.studies.stage1.cases import (
    Case,
    coefficient_count,
    flat,
    primal_solve,
    random_case,
    random_ridge,
    relative_error,
)
from tobyqa.quadratic import fixed_effects, quadratic_kernel

Rows = Iterator[dict[str, Any]]

NOISE = 0.1
RIDGES = [10.0**power for power in range(-14, 1, 2)]
MATCHED_RIDGE = 2 * NOISE**2  # curvature with covariance Φ/2, plus noise, has Φ + 2σ²I
HESSIAN_DRAWS = 5000


def invariance(rng: np.random.Generator) -> Rows:
    """What adding βt does to g, G and γ, on a function that is no quadratic."""
    case, ridge, sign = random_case(rng), random_ridge(rng), rng.choice([-1, 1])
    values = case.values(NOISE) + np.sin(3 * case.offsets).sum(axis=1)
    for variant, timed in (("with-time", True), ("no-time", False)):
        still = case.fit(values, ridge, timed)
        for rate in 10.0 ** np.arange(-2, 7):
            moved = case.fit(values + sign * rate * case.lags, ridge, timed)
            changes = {
                "gradient_change": np.linalg.norm(moved.gradient - still.gradient),
                "hessian_change": np.linalg.norm(moved.hessian - still.hessian),
                "drift_miss": abs(moved.drift - still.drift - sign * rate),
            }
            error = max(changes.values()) / max(rate, 1.0)
            yield {"variant": variant, "rate": rate, **changes, "error": error}


def well_posed(rng: np.random.Generator) -> Rows:
    """The rank of the whole matrix when points repeat. γ can absorb one repeat, but not two."""
    repeats = int(rng.integers(2, 7))
    case = random_case(rng).with_repeats(repeats, rng)
    effects = fixed_effects(case.offsets, case.lags / case.lags.max())
    corner = np.zeros((effects.shape[1],) * 2)
    for variant, ridge in (("ridge", random_ridge(rng)), ("no-ridge", 0.0)):
        kernel = quadratic_kernel(case.offsets) + ridge * np.eye(len(effects))
        sizes = np.abs(np.linalg.eigvalsh(np.block([[kernel, effects], [effects.T, corner]])))
        yield {
            "variant": variant,
            "repeats": repeats,
            "reciprocal_condition": sizes.min() / sizes.max(),
            "error": _distance_from_primal(case, ridge),
        }


def _distance_from_primal(case: Case, ridge: float) -> float:
    values = case.values(NOISE)
    right, _ = primal_solve(case, values, ridge / 4, 1 / 2)
    try:
        return relative_error(flat(case.fit(values, ridge)), right)
    except np.linalg.LinAlgError:
        return np.inf


def interpolation(rng: np.random.Generator) -> Rows:
    """The residuals as the ridge shrinks. Repeats with different values cannot be interpolated."""
    distinct = random_case(rng)
    for variant, case in (("distinct", distinct), ("repeated", distinct.with_repeats(3, rng))):
        values = case.values(NOISE)
        for ridge in RIDGES:
            model = case.fit(values, ridge)
            fitted = model.constant + model.change(case.offsets) + model.drift * case.lags
            yield {"variant": variant, "ridge": ridge, "residual": relative_error(fitted, values)}


def ridge_benefit(rng: np.random.Generator) -> Rows:
    """The errors of g and G over those of interpolation, with one point too few to fix G."""
    dimension = int(rng.integers(3, 7))
    case = random_case(rng, dimension, coefficient_count(dimension) - 1)
    for variant, noise in (("noisy", NOISE), ("noise-free", 0.0)):
        exact = case.fit(case.values(noise), RIDGES[0])
        for ridge in MATCHED_RIDGE * 10.0 ** np.arange(-4, 3):
            model = case.fit(case.values(noise), ridge)
            ratios = {
                f"{part}_error_ratio": relative_error(getattr(model, part), getattr(case, part))
                / relative_error(getattr(exact, part), getattr(case, part))
                for part in ("gradient", "hessian")
            }
            yield {"variant": variant, "ridge": ridge, **ratios}


def residuals(rng: np.random.Generator) -> Rows:
    """Both formulas for ξ against the residuals of the primal solve."""
    case, ridge = random_case(rng), random_ridge(rng)
    values = case.values(NOISE)
    multipliers = case.fit(values, ridge).multipliers
    _, right = primal_solve(case, values, 1 / 4, 1 / (2 * ridge))
    for variant, found in (("corrected", ridge * multipliers), ("as-written", multipliers / ridge)):
        yield {"variant": variant, "ridge": ridge, "error": relative_error(found, right)}


def objective(rng: np.random.Generator) -> Rows:
    """The saddle-point solution against the direct minimiser of each objective.

    The proposal's ‖λ‖²/(2ρ) can be read with λ = ρξ, λ = ξ or λ = ξ/ρ. It is given the best one.
    """
    case, ridge = random_case(rng), random_ridge(rng)
    values = case.values(NOISE)
    solution = flat(case.fit(values, ridge))
    readings = {
        "corrected": [(1 / 4, 1 / (2 * ridge))],
        "as-written": [(1 / 2, factor**2 / (2 * ridge)) for factor in (ridge, 1.0, 1 / ridge)],
    }
    for variant, weights in readings.items():
        errors = [relative_error(primal_solve(case, values, *w)[0], solution) for w in weights]
        yield {"variant": variant, "ridge": ridge, "error": min(errors)}


def nonlinear_bias(rng: np.random.Generator) -> Rows:
    """What drift that is no line does to γ and g, as the same points take more time."""
    case, ridge = random_case(rng), random_ridge(rng)
    values = case.values(NOISE)
    for span in 10.0 ** np.arange(-1, 2.1, 0.5):
        slowed = replace(case, lags=case.lags * span / case.lags.max())
        still = slowed.fit(values, ridge)
        # Both drifts have slope 0 at the centre's time, so any change of γ is bias.
        drifts = {"quadratic": 0.5 * slowed.lags**2, "jump": 1.0 * (case.lags > case.lags.mean())}
        for variant, drift in drifts.items():
            moved = slowed.fit(values + drift, ridge)
            yield {
                "variant": variant,
                "span": span,
                "drift_bias": abs(moved.drift - still.drift),
                "gradient_bias": np.linalg.norm(moved.gradient - still.gradient),
            }


def kernel_covariance(rng: np.random.Generator) -> Rows:
    """How far the sampled covariance of ½dᵀHd is from the nearest multiple of Φ."""
    dimension = int(rng.integers(2, 6))
    offsets = rng.normal(size=(10, dimension))
    kernel = quadratic_kernel(offsets)
    products = 0.5 * np.einsum("ij,ik->jki", offsets, offsets)
    square = rng.normal(size=(HESSIAN_DRAWS, dimension, dimension))
    ensembles = {
        "symmetrised": (square + square.transpose(0, 2, 1)) / 2,
        "multiple-of-identity": square[:, :1, :1] * np.eye(dimension),
    }
    for variant, hessians in ensembles.items():
        covariance = np.cov(np.tensordot(hessians, products), rowvar=False)
        factor = (covariance * kernel).sum() / (kernel**2).sum()
        misfit = relative_error(factor * kernel, covariance)
        yield {"variant": variant, "dimension": dimension, "factor": factor, "misfit": misfit}
