"""Minimise g·s + ½ sᵀGs inside a ball and a box."""

import numpy as np

from tobyqa.arrays import Array

LOCAL_SEARCHES = 4  # when the box binds and G is indefinite, there are several local minima


def ball_step(gradient: Array, hessian: Array, radius: float) -> Array:
    """The global minimiser for ‖s‖ ≤ radius: s = −(G + μI)⁻¹g for the right μ ≥ 0."""
    slope, curvature = _normalised(gradient, hessian, radius)
    eigenvalues, vectors = np.linalg.eigh(curvature)
    along = slope @ vectors
    # 1/‖s(μ)‖ is concave, so Newton's method climbs to ‖s‖ = 1 from below without overshooting.
    shifted = eigenvalues + max(0.0, float((np.abs(along) - eigenvalues).max()))
    shifted = np.maximum(shifted, 1e-15)
    for _ in range(60):
        step = -along / shifted
        length = float(np.sqrt(step @ step))
        if length <= 1 + 1e-12:
            break
        shifted = shifted + (length - 1) * length**2 / (step**2 / shifted).sum()
    if eigenvalues[0] < -1e-12 and length < 1:
        # The hard case: g has no part along the most negative curvature, which still leads down.
        step[0] = np.copysign(np.sqrt(1 - length**2 + step[0] ** 2), step[0])
    result: Array = vectors @ step * (radius / max(length, 1.0))
    return result


def box_step(gradient: Array, hessian: Array, radius: float, lower: Array, upper: Array) -> Array:
    """A minimiser for ‖s‖ ≤ radius and lower ≤ s ≤ upper, where s = 0 is feasible.

    It is exact if the box does not bind or G is positive semidefinite. Otherwise the problem is
    NP-hard, and this is the best of a few local searches.
    """
    free = ball_step(gradient, hessian, radius)
    if ((lower <= free) & (free <= upper)).all():
        return free
    slope, curvature = _normalised(gradient, hessian, radius)
    low, high = np.maximum(lower / radius, -1.0), np.minimum(upper / radius, 1.0)

    def value(steps: Array) -> Array:
        return steps @ slope + 0.5 * (steps @ curvature * steps).sum(axis=-1)

    eigenvalues, vectors = np.linalg.eigh(curvature)
    axes = np.vstack([vectors.T, np.eye(len(slope)), free / radius, slope])
    starts = _feasible(np.vstack([axes, -axes, 4 * axes, -4 * axes]), low, high)
    if eigenvalues[0] < 0:
        for _ in range(10):  # cheap descent from all of them shows which deserve a search
            moved = starts - (slope + starts @ curvature) / np.abs(eigenvalues).max()
            starts = _feasible(moved, low, high)
    _, ranked = np.unique(value(starts).round(3), return_index=True)
    starts = starts[ranked[: LOCAL_SEARCHES if eigenvalues[0] < 0 else 1]]
    found = [_local_search(slope, curvature, start, low, high) for start in starts]
    steps = _feasible(np.vstack([0 * slope, *starts, *found]), low, high)
    best: Array = np.clip(radius * steps[np.nanargmin(value(steps))], lower, upper)
    return best


def _normalised(gradient: Array, hessian: Array, radius: float) -> tuple[Array, Array]:
    """The same problem in the unit ball, with coefficients of at most 1."""
    curvature = hessian * radius
    scale = max(np.abs(gradient).max(), np.abs(curvature).max()) or 1.0
    return gradient / scale, curvature / scale


def _feasible(steps: Array, low: Array, high: Array) -> Array:
    clipped = np.clip(steps, low, high)
    inside: Array = clipped / np.maximum(np.linalg.norm(clipped, axis=1, keepdims=True), 1.0)
    return inside


def _local_search(slope: Array, curvature: Array, start: Array, low: Array, high: Array) -> Array:
    from scipy.optimize import minimize  # a third of a second to import, and seldom needed

    found: Array = minimize(
        lambda s: s @ (slope + 0.5 * curvature @ s),
        start,
        jac=lambda s: slope + curvature @ s,
        method="SLSQP",
        bounds=list(zip(low, high, strict=True)),
        constraints={"type": "ineq", "fun": lambda s: 1 - s @ s, "jac": lambda s: -2 * s},
        options={"ftol": 1e-12},
    ).x
    return found
