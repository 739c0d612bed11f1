"""The time-augmented quadratic model Q = c + g·d + ½ dᵀGd + γθ, fitted with a ridge."""

from dataclasses import dataclass, replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.saddle import SaddleSystem

RANK_TOLERANCE = 1e-7


def quadratic_kernel(offsets: Array) -> Array:
    """Φ_ij = ½(d_i·d_j)²."""
    products = offsets @ offsets.T
    return 0.5 * products * products


def fixed_effects(offsets: Array, lags: Array | None) -> Array:
    """X = [1, D, θ], or [1, D] for a model without time."""
    count, size = offsets.shape
    effects = np.ones((count, size + 1 + (lags is not None)))
    effects[:, 1 : size + 1] = offsets
    if lags is not None:
        effects[:, -1] = lags
    return effects


@dataclass(frozen=True)
class Quadratic:
    """A fitted model, about the centre from which `offsets` and lags were measured."""

    constant: float
    gradient: Array
    drift: float  # γ
    multipliers: Array  # λ; the residuals F − Q are ridge·λ
    offsets: Array
    system: SaddleSystem
    timed: bool  # whether X had a time column

    @property
    def hessian(self) -> Array:
        """G = Σ λ_i d_i d_iᵀ."""
        return (self.offsets.T * self.multipliers) @ self.offsets

    def change(self, steps: Array) -> Array:
        """Q(x + s, t) − Q(x, t) for a step, or for each row of several."""
        return steps @ self.gradient + 0.5 * (steps @ self.offsets.T) ** 2 @ self.multipliers

    def drift_error(self, values: Array) -> float:
        """γ's standard error, with the scale of K estimated from the fitted `values`."""
        inverse = self.system.inverse()
        freedom = 2 * len(values) - len(inverse)  # observations less fixed effects
        if not self.timed or freedom < 1:
            return np.inf
        scale = float(np.ptp(values)) or 1.0
        variance = (self.multipliers / scale) @ ((values - values.mean()) / scale) / freedom
        return scale * float(np.sqrt(abs(variance * inverse[-1, -1])))


def fit_quadratic(
    offsets: Array, lags: Array | None, values: Array, ridge: float, kernel: Array | None = None
) -> Quadratic:
    """Solve [Φ + ridge·I, X; Xᵀ, 0][λ; c; g; γ] = [F; 0]. X must have full column rank.

    `kernel` takes the place of Φ. Raises LinAlgError if the solution is not finite.
    """
    kernel = quadratic_kernel(offsets) if kernel is None else kernel.copy()
    kernel.flat[:: len(kernel) + 1] += ridge
    system = SaddleSystem(kernel, fixed_effects(offsets, lags))
    multipliers, coefficients = system.solve(values)
    if not np.isfinite(coefficients).all():
        raise np.linalg.LinAlgError("the fitted model is not finite")
    gradient = coefficients[1 : offsets.shape[1] + 1]
    timed = lags is not None
    drift = float(coefficients[-1]) if timed else 0.0
    return Quadratic(float(coefficients[0]), gradient, drift, multipliers, offsets, system, timed)


@dataclass(frozen=True)
class Geometry:
    """How well a set of points and times can determine the slope and the drift."""

    spreads: Array  # the singular values of the centred points, largest first
    directions: Array  # orthonormal rows: those in which the points really differ
    time_share: float  # the share of θ's spread that 1 and D cannot imitate; NaN for equal times


def measure_geometry(offsets: Array, lags: Array | None) -> Geometry:
    left, spreads, right = np.linalg.svd(offsets - offsets.mean(axis=0), full_matrices=False)
    spanned = spreads > RANK_TOLERANCE * spreads.max(initial=0.0)
    time_share = np.nan
    if lags is not None and np.ptp(lags) > 0:
        centred = (lags - lags.mean()) / np.ptp(lags)
        imitated = left[:, spanned] @ (centred @ left[:, spanned])
        time_share = float(np.linalg.norm(centred - imitated) / np.linalg.norm(centred))
    return Geometry(spreads, right[spanned], time_share)


def fit_what_is_determined(
    offsets: Array, lags: Array | None, values: Array, ridge: float, geometry: Geometry
) -> Quadratic:
    """A fit for X of any rank: flat where the points never moved, timeless if θ tells nothing."""
    basis = geometry.directions
    usable_lags = lags if geometry.time_share > RANK_TOLERANCE else None
    ridge = max(ridge, 1e-14 * (offsets**2).sum(axis=1).max() ** 2)  # or rounding would swallow it
    model = fit_quadratic(offsets @ basis.T, usable_lags, values, ridge)
    return replace(model, gradient=model.gradient @ basis, offsets=model.offsets @ basis)
