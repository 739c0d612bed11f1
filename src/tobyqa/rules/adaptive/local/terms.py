"""The terms of the local phase's covariance K, and what is learned about them.

Space is a Taylor series about the centre, in coordinates u = (x − centre)·metric, with s = u·u′.
Time is counted in ticks, the mean gap between evaluations, and a is a point's age.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c

# Full matrices: s, s², s³, s⁴; aa′s for a slope that moves; a random walk and smooth waves in time.
SLOPE, SQUARE, CUBE, FOURTH, MOVING, WALK, WAVE = range(7)
# Shapes so common that they get weights of their own, and are then learned from a few points:
# ‖u‖², ‖u‖²u, ‖u‖⁴, and the second to fourth powers of single coordinates.
BOWL, LOPSIDED, WALL, AXIS_SQUARE, AXIS_CUBE, AXIS_FOURTH = range(7, 13)
# What the series misses, of size ‖u‖⁴ and ‖u‖². These make far points fade by themselves.
REMAINDER, ROUGH = 13, 14
# What is new in each evaluation: noise that grows with the value, and plain noise.
HEIGHT, NOISE = 15, 16


@dataclass(frozen=True, eq=False)
class Shape:
    """All that K depends on besides the points."""

    metric: Array
    unit: float  # of the values; the weights are variances in this unit
    weights: Array = field(default_factory=lambda: np.array([*c.FIRST_WEIGHTS.values()]))
    period: float = 10.0  # the length scale of the waves, in ticks

    @property
    def noise(self) -> float:
        """A standard deviation in the user's units."""
        return float(self.unit * np.sqrt(self.weights[NOISE]))

    @cached_property
    def inverse_metric(self) -> Array:
        return np.asarray(np.linalg.inv(self.metric), dtype=np.float64)

    @cached_property
    def axes(self) -> Array:
        """Takes u back to the user's own axes, each scaled as the metric scales it."""
        axes: Array = self.inverse_metric * lengths(self.metric)
        return axes

    @cached_property
    def feature_counts(self) -> list[int]:
        n = len(self.metric)
        return [1, n, 1, n, n, n]

    @cached_property
    def feature_weights(self) -> Array:
        return self.weights[BOWL:REMAINDER].repeat(self.feature_counts)

    def features(self, u: Array) -> Array:
        along = u @ self.axes
        square, bowl = along * along, np.einsum("ij,ij->i", u, u)[:, None]
        columns = [bowl, bowl * u, bowl * bowl, square, square * along, square * square]
        return np.concatenate(columns, axis=1)

    def series(self, s: Array) -> Array:
        w = self.weights
        total: Array = s * (w[SLOPE] + s * (w[SQUARE] + s * (w[CUBE] + s * w[FOURTH])))
        return total

    def stretched(self, directions: Array, curvatures: Array, along_axes: Array) -> Array:
        """The metric, moved towards one in which the curvatures are equal.

        Badly scaled axes are evened out quickly. Other directions follow slowly, since the floor of
        a curved valley is flat only nearby, and a metric that trusts it loses the way.
        """
        logs = np.log(curvatures)
        changes = np.expm1(np.clip(c.STRETCH_RATE * (logs - logs.mean()), -0.3, 0.3))
        metric: Array = self.metric + (self.metric @ directions * changes) @ directions.T
        logs = np.log(along_axes) - np.log(along_axes).mean()
        excess = logs - np.clip(logs, -c.AXIS_SLACK, c.AXIS_SLACK)
        metric *= np.exp(np.clip(c.AXIS_RATE * (excess - excess.mean()), -0.7, 0.7))[:, None]
        stretch = np.abs(metric).max() * np.abs(self.inverse_metric).max()
        return metric if stretch < c.MOST_STRETCH else self.metric


def lengths(rows: Array) -> Array:
    found: Array = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return found


def full_terms(u: Array, ages: Array, period: float) -> tuple[Array, Array]:
    """The matrices SLOPE to WAVE, and the squared gaps in time that the last is made of."""
    terms = np.empty((BOWL, len(u), len(u)))
    s = np.matmul(u, u.T.copy(), out=terms[SLOPE])
    for order in (SQUARE, CUBE, FOURTH):
        np.multiply(terms[order - 1], s, out=terms[order])
    aged = u * ages[:, None]
    np.matmul(aged, aged.T.copy(), out=terms[MOVING])
    np.minimum(ages, ages[:, None], out=terms[WALK])
    gaps = np.square(np.subtract.outer(ages / period, ages / period))
    np.minimum(gaps, 80.0, out=gaps)  # subnormal numbers would slow every later product
    np.exp(-0.5 * gaps, out=terms[WAVE])
    return terms, gaps
