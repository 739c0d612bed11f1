"""Variants of the trust-region rules that are known to be wrong, and exist to be measured."""

import math

from tobyqa.arrays import Array
from tobyqa.rules.trust_region import TrustRegion


class NoTime(TrustRegion):
    """The model has no time column, so γ = 0 and the ratio is the plain one."""

    def lags(self, lags: Array) -> None:
        return None


class RatioAsWritten(TrustRegion):
    """The proposal's ratio, (F_k − F_new − γΔt) / (Q(x_k, t_k) − Q(x_k + s, t_new))."""

    @staticmethod
    def ratio(gain: float, predicted: float, drifted: float) -> float:
        if predicted == drifted:
            return -math.inf  # a division by zero rejects the step
        return (gain - drifted) / (predicted - drifted)
