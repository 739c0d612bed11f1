"""The wide phase's prior on the objective's shape over the unit cube.

It sums a Matérn-5/2 process, a quadratic, a slope, a curve along each axis, a bowl about the
centre, and fine detail. Each coordinate has a relevance, one over its squared length, which all
terms share.
"""

from typing import NamedTuple

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Mask

TERMS = 6

# The curves are cosine series whose amplitudes fall as a Matérn spectrum does.
FREQUENCIES = np.pi * np.arange(1, 6)
AMPLITUDES = (1 + (0.35 * FREQUENCIES) ** 2 / 5) ** -1.5
AMPLITUDES *= 0.6 / np.linalg.norm(AMPLITUDES)


class Features(NamedTuple):
    """What the kernel needs of some points, whatever its weights. One row per point."""

    offsets: Array
    waves: Array
    squares: Array


def features(points: Array) -> Features:
    offsets = points - 0.5
    waves = (np.cos(points.clip(0, 1)[:, :, None] * FREQUENCIES) * AMPLITUDES).reshape(
        len(points), -1
    )
    return Features(offsets, waves, offsets**2)


class Kernel:
    def __init__(self, relevance: Array, variances: Array, is_ordered: Mask | bool = True) -> None:
        self.relevance = relevance
        self.smooth, self.quadratic, self.slope, curves, self.depth, self.rough = variances.tolist()
        self.wave_variances = np.repeat(curves * relevance, len(FREQUENCIES))
        self._steepness = 12 * np.sqrt(relevance / relevance.sum()) * is_ordered

    def bowl(self, points: Features) -> Array:
        """Of order one over the cube, in any dimension, and steepest where relevance is.

        Options have no middle, so they have no part in it.
        """
        return (points.squares - 1 / 12) @ self._steepness

    def between(self, left: Features, right: Features) -> Array:
        total, *others = self._terms(left, right, *self._pairs(left, right))
        for term in others:
            total += term
        return total

    def terms(self, points: Features) -> tuple[Array, ...]:
        return self._terms(points, points, *self._pairs(points, points))

    def variance(self, points: Features) -> Array:
        square = points.squares @ self.relevance
        return (
            self.smooth
            + self.rough
            + square * (2 * self.quadratic * square + self.slope)
            + points.waves**2 @ self.wave_variances
            + self.depth * self.bowl(points) ** 2
        )

    def sensitivities(
        self, points: Features, multipliers: Array, precision: Array
    ) -> tuple[Array, Array]:
        """Kᵢλ as columns, and tr(PKᵢ), where Kᵢ is the derivative of K by log relevance i.

        No Kᵢ is formed, so the cost is that of a few matrix products. The bowl and the
        fine detail are held fixed.
        """
        offsets, waves, squares = points
        count, size = offsets.shape
        inner, distance = self._pairs(points, points)
        by_distance = -5 / 6 * self.smooth * (1 + distance) * np.exp(-distance)
        # (aᵢ − aⱼ)² = aᵢ² + aⱼ² − 2aᵢaⱼ, and its last term joins those of the inner product.
        by_inner = 4 * self.quadratic * inner + self.slope - 2 * by_distance
        column = multipliers[:, None]
        products = (
            squares * (by_distance @ column)
            + by_distance @ (squares * column)
            + offsets * (by_inner @ (offsets * column))
        ) * self.relevance
        traces = (
            2 * (precision * by_distance).sum(axis=0) @ squares
            + ((precision * by_inner) @ offsets * offsets).sum(axis=0)
        ) * self.relevance
        weighted = waves * self.wave_variances
        products += (weighted * (multipliers @ waves)).reshape(count, size, -1).sum(axis=2)
        traces += (precision @ waves * weighted).reshape(count, size, -1).sum(axis=(0, 2))
        return products, traces

    def _pairs(self, left: Features, right: Features) -> tuple[Array, Array]:
        """Weighted inner products, and distances times √5."""
        inner = left.offsets @ (right.offsets * self.relevance).T
        square = (left.squares @ self.relevance)[:, None] + right.squares @ self.relevance
        return inner, np.sqrt(5 * np.maximum(square - 2 * inner, 0))

    def _terms(
        self, left: Features, right: Features, inner: Array, distance: Array
    ) -> tuple[Array, ...]:
        return (
            (1 + distance * (1 + distance / 3)) * np.exp(-distance) * self.smooth,
            2 * self.quadratic * inner * inner,
            self.slope * inner,
            left.waves @ (right.waves * self.wave_variances).T,
            self.bowl(left)[:, None] * (self.depth * self.bowl(right)),
            self.rough / (1 + c.ROUGH_SHARPNESS * distance * distance),
        )
