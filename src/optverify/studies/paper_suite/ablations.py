"""The manuscript's three ablations of the cubic rules. Each changes one thing."""

import math

import numpy as np
from scipy.optimize import brentq

from tobyqa.arrays import Array
from tobyqa.quadratic import Quadratic
from tobyqa.rules.cubic import Cubic


class WithHessian(Cubic):
    """G enters the step."""

    def move(self, model: Quadratic) -> tuple[Array, float]:
        step = cubic_step(model.gradient, model.hessian, self.weight)
        return step, -float(model.change(step))


class PlainRatio(Cubic):
    """γ = 0 in the acceptance test. The fit keeps its time column."""

    def compensated(self, gain: float, drifted: float) -> float:
        return gain


class NoKernel(Cubic):
    """Without Φ, the fit is ordinary least squares on [1, D, θ]."""

    def kernel(self, offsets: Array) -> Array:
        return np.zeros((len(offsets), len(offsets)))


def cubic_step(gradient: Array, hessian: Array, weight: float) -> Array:
    """The minimiser of g·s + ½ sᵀGs + σ‖s‖³/3: s = −(G + μI)⁻¹g, where μ = σ‖s‖."""
    eigenvalues, vectors = np.linalg.eigh(hessian)
    along = gradient @ vectors
    least = max(0.0, -eigenvalues[0])
    shifted = eigenvalues + least
    most = 2 * math.sqrt(weight * math.hypot(*along.tolist()))  # μ − least is below this
    if not 0 < most < math.inf:
        raise np.linalg.LinAlgError("the model has no usable slope")

    def excess(log_shift: float) -> float:
        shift = most * math.exp(log_shift)
        return weight * math.hypot(*(along / (shifted + shift)).tolist()) / (least + shift) - 1

    # Without a root above e⁻⁶⁰, g has no part along the lowest curvature: the "hard case".
    hard = excess(-60.0) <= 0
    step = -along / (shifted + most * math.exp(-60 if hard else brentq(excess, -60, 0, xtol=1e-9)))
    if hard and least:
        step[0] = math.sqrt(max((least / weight) ** 2 - step[1:] @ step[1:], 0.0))
    result: Array = vectors @ step
    return result
