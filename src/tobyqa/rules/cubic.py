"""The rule set `cubic`: the authors' revised TOBYQA, a gradient step with cubic regularisation."""

import math

import numpy as np

from tobyqa.arrays import Array
from tobyqa.checks import finite_number, positive_number
from tobyqa.quadratic import Quadratic, fit_quadratic, quadratic_kernel
from tobyqa.rules.base import Domain, Proposal
from tobyqa.rules.centred import CentredRules, Step

PROBE = 2.0
SLACK = 1.5 * math.sqrt(2)  # a step may lose 1.5 standard deviations of a difference of two values
LEAST_WEIGHT, MOST_WEIGHT = 1e-12, 1e12
MOST_REACH = 100  # of a step, over the distance to the farthest point fitted, as the authors ran it
LONGEST_STEP = 1e30  # keeps Φ finite on an objective with no minimum
STOP_ERRORS, STOP_INFLATION = 3.0, 5.0


class Cubic(CentredRules):
    """
    noise: the standard deviation of the noise in one value.
    stop: whether `minimize` ends once the gradient is lost in that noise, or the step in rounding.
    """

    huge_gap = 1e6

    def __init__(
        self, domain: Domain, rng: np.random.Generator, *, noise: float = 0.0, stop: bool = True
    ) -> None:
        if np.isfinite(domain.lower).any() or np.isfinite(domain.upper).any():
            raise ValueError("the cubic rules take no bounds; use 'adaptive' or 'trust-region'")
        self.noise, self.stop = finite_number("noise", noise), stop
        if self.noise:
            positive_number("noise", noise)
        memory = max(
            2 * len(domain.start) + 1, 5
        )  # three points on a line take curvature for drift
        super().__init__(domain, rng, PROBE, ridge=1e-2, memory=memory)
        self.weight = 1.0  # σ
        self._first_inflation = math.nan

    @staticmethod
    def default_scale(start: Array) -> Array:
        return np.ones_like(start)  # the published constants are in the user's own units

    def kernel(self, offsets: Array) -> Array:
        """Φ."""
        return quadratic_kernel(offsets)

    def move(self, model: Quadratic) -> tuple[Array, float]:
        """The step s = −g/√(σ‖g‖), which ignores G, and its predicted gain ‖g‖‖s‖."""
        slope = math.hypot(*model.gradient.tolist())
        length = math.sqrt(slope / self.weight)
        return model.gradient * (-length / slope), slope * length

    def compensated(self, gain: float, drifted: float) -> float:
        """F_k − F_new + γΔt, where `drifted` is γΔt."""
        return gain + drifted

    def first_centre(self) -> int:
        return self.credible_members()[0]  # the start, even if a probe was better

    def begin(self) -> None:
        super().begin()
        spread = float(np.ptp(self.history.values[self.members]))
        signal = spread / PROBE**2 / self.noise if self.noise else math.inf
        self.ridge = 1 / min(max(signal, 1e1), 1e7) ** 2
        self._set_weight(spread / PROBE**3)

    def step(self, centre: int, pending: Array) -> Proposal | None:
        if len(self.members) < len(self.domain.start) + 2 or len(pending):
            return None
        offsets, lags, values = self.history.about(centre, self.members)
        column = self.lags(lags) if lags.any() else None
        model = fit_quadratic(offsets, column, values, self.ridge, self.kernel(offsets))
        if not model.gradient.any():
            return None
        self.converged = self.stop and self.noise > 0 and self._is_lost_in_noise(model)
        move, predicted = self.move(model)
        length = math.hypot(*move.tolist())
        if not (0 < predicted < math.inf and 0 < length < math.inf):
            return None
        origin = self.history.points[centre]
        farthest = math.sqrt((offsets * offsets).sum(axis=1).max())
        share = min(1.0, min(MOST_REACH * farthest, LONGEST_STEP) / length)
        if self.stop and length < 1e-14 * max(math.hypot(*origin.tolist()), 1.0):
            self.converged = True
        point = origin + share * move
        return Step(point, "step", centre, share * length, share * predicted, model.drift)

    def judge(self, step: Step, gain: float, elapsed: float) -> bool:
        gain = self.compensated(gain, step.drift * elapsed)
        accepted = gain >= -SLACK * self.noise
        if math.isnan(gain):  # the model learns nothing from a failure: go half as far
            self._set_weight(self.weight * 4)
        elif not accepted:
            self._set_weight(self.weight * 1.2)
        elif gain > 0.75 * step.predicted:
            self._set_weight(self.weight / 2)
        return accepted

    def _set_weight(self, weight: float) -> None:
        self.weight = min(max(weight, LEAST_WEIGHT), MOST_WEIGHT)

    def _is_lost_in_noise(self, model: Quadratic) -> bool:
        """Whether ‖g‖ is within a few standard errors, unless poor geometry inflated them."""
        slope = math.hypot(*model.gradient.tolist())
        if slope >= STOP_ERRORS * self.noise * math.sqrt(STOP_INFLATION * self._first_inflation):
            return False  # no geometry that passes could hide so steep a slope: spare the inverse
        count, size = model.offsets.shape
        variances = (model.system.inverse()[count:, :count] ** 2).sum(axis=1)  # diag(ΠΠᵀ)
        inflation = float(variances.sum())
        if math.isnan(self._first_inflation):
            self._first_inflation = inflation
        if inflation > STOP_INFLATION * self._first_inflation:
            return False
        error = self.noise * math.sqrt(variances[1 : size + 1].sum())
        return slope < STOP_ERRORS * error
