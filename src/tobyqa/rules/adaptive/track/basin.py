"""One basin, whose height grows with the distance from a centre that moves.

It is the model's mean. Its parameters enter the covariance through their derivatives, so a solve
of the Gaussian process is also a Gauss-Newton step for them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c


class Local(NamedTuple):
    """The basin at some points, and its derivatives there."""

    heights: Array
    depths: Array  # below its usual height, as a share of that
    by_centre: Array
    by_depths: Array  # by their logarithms
    offsets: Array  # the derivative by metric[a, b] is offsets[a] × stretched[b]
    stretched: Array


@dataclass(frozen=True)
class Basin:
    log_depths: Array  # of a bowl, a cone, a wide well and a narrow one, which are summed
    metric: Array  # less the identity

    @classmethod
    def usual(cls, size: int) -> "Basin":
        return cls(np.log(c.DEPTHS), np.zeros((size, size)))

    def heights(self, offsets: Array) -> Array:
        """`offsets` are from the centre, along the last axis."""
        return np.asarray(_profiles(self._stretch(offsets)[1]) @ np.exp(self.log_depths))

    def at(self, offsets: Array) -> Local:
        stretched, squares = self._stretch(offsets)
        depths, profiles = np.exp(self.log_depths), _profiles(squares)
        slopes = depths[0] + depths[1] / 2 / (profiles[:, 1] + c.CONE_TIP)
        slopes += (1 - profiles[:, 2:]) @ (depths[2:] * c.WELL_SHARPNESS)
        stretched *= (slopes * 12 / len(self.metric))[:, None]
        by_centre = -stretched - stretched @ self.metric.T
        heights = profiles @ depths
        below = 1 - heights / (USUAL_PROFILES @ depths)
        return Local(heights, below, by_centre, profiles * depths, offsets, stretched)

    def intercepts(self, local: Local, centres: Array) -> Array:
        """What the linearised basin gives with every parameter at its prior mean."""
        return np.asarray(
            local.heights
            - local.by_depths @ (self.log_depths - np.log(c.DEPTHS))
            - (local.offsets @ self.metric * local.stretched).sum(axis=1)
            - (local.by_centre * (centres - 0.5)).sum(axis=1)
        )

    def _stretch(self, offsets: Array) -> tuple[Array, Array]:
        """With the squared lengths, which are about one between two random points."""
        stretched = offsets + offsets @ self.metric
        return stretched, (stretched * stretched).sum(axis=-1) * (6 / len(self.metric))


def _profiles(squares: Array) -> Array:
    column = squares[..., None]
    cone = np.sqrt(column + c.CONE_TIP**2) - c.CONE_TIP
    return np.concatenate([column, cone, -np.expm1(-column * c.WELL_SHARPNESS)], axis=-1)


USUAL_PROFILES = _profiles(np.array(0.7))
