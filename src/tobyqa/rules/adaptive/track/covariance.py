"""The prior of a moving objective: a sum of terms, each a kernel in space times one in time."""

from typing import NamedTuple

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.track.basin import Local
from tobyqa.rules.adaptive.track.memory import Moments, squared_distances
from tobyqa.rules.adaptive.wide.kernel import features

# In space. MOTION and METRIC are the basin's derivatives, and SIZE those by its depths and widths.
LEVEL, SMOOTH, FAR, SLOPE, CURVES, DEPTH, MOTION, METRIC, SIZE = range(9)
# In time. The last three are derivatives of others, by their time scales.
ALWAYS, REGIME, CHANGE, WALK, GLIDE, CYCLE, BY_CHANGE, BY_GLIDE, BY_CYCLE = range(9)

TERMS = {
    "lasting": (SMOOTH, ALWAYS),
    "regime": (SMOOTH, REGIME),
    "changing": (SMOOTH, CHANGE),
    "cycling": (SMOOTH, CYCLE),
    "far": (FAR, CHANGE),
    "slope": (SLOPE, REGIME),
    "tilting": (SLOPE, CHANGE),
    "curves": (CURVES, REGIME),
    "fading": (DEPTH, CHANGE),
    "level_walk": (LEVEL, WALK),
    "level_change": (LEVEL, CHANGE),
    "level_cycle": (LEVEL, CYCLE),
    "centre_walk": (MOTION, WALK),
    "centre_glide": (MOTION, GLIDE),
    "centre_cycle": (MOTION, CYCLE),
    "turn": (METRIC, ALWAYS),
}
NAMES = [*TERMS, "noise", "rough", "change_time", "glide_time"]
NOISE, ROUGH, CHANGE_TIME, GLIDE_TIME = range(len(TERMS), len(NAMES))
SPACES, TIMES = np.array([*TERMS.values()]).T
IN_VALUES = [*np.flatnonzero(SPACES < MOTION), NOISE, ROUGH]  # variances in the values' units


class Sites(NamedTuple):
    """What the kernels in space need of some points."""

    scaled: Array  # by their relevances
    remoteness: Array  # 0 at the basin's centre, and 1 far from it
    slope: Array
    curves: Array
    depth: Array  # 1 at the centre, and 0 at the usual height of the basin
    motion: Array
    size: Array
    offsets: Array
    stretched: Array


class Covariance:
    def __init__(self, log_weights: Array, frequency: float) -> None:
        self.weights, self.frequency = np.exp(log_weights), frequency
        self.lengths = np.sqrt(5 * self.weights[len(NAMES) :])
        self.mix = np.zeros((SIZE + 1, CYCLE + 1))  # the weight of each product of two kernels
        self.mix[SPACES, TIMES] = self.weights[: len(TERMS)]
        self.mix[MOTION, REGIME], self.mix[SIZE, ALWAYS] = c.CENTRE_SD**2, 1.0
        self.mix[:, CYCLE] *= frequency > 0

    def sites(self, points: Array, local: Local | None) -> Sites:
        offsets, waves, _ = features(points)
        share, none = offsets.shape[1] ** -0.5, np.zeros((len(points), 1))
        fixed = offsets * (12**0.5 * share), waves * (2 * share)
        if local is None:
            return Sites(offsets * self.lengths, none[:, 0], *fixed, none, 0 * offsets, *[none] * 3)
        by_widths = local.offsets * local.stretched
        size = np.hstack([c.DEPTH_SD * local.by_depths, c.WIDTH_SD * by_widths])
        remoteness = -np.expm1(-(local.offsets**2).sum(axis=1) * (c.FAR_SHARPNESS * share**2))
        moving = (
            local.depths[:, None],
            local.by_centre,
            size,
            local.offsets * share,
            local.stretched,
        )
        return Sites(offsets * self.lengths, remoteness, *fixed, *moving)

    @staticmethod
    def in_space(left: Sites, right: Sites) -> tuple[Array, Array]:
        """A matrix for each kernel, and the smooth one's derivative by the squared distance."""
        distance = np.sqrt(squared_distances(left.scaled, right.scaled))
        decay = np.exp(-distance)
        near = (1 + distance) * decay
        kernels = np.empty((SIZE + 1, *distance.shape))
        kernels[LEVEL] = 1.0
        kernels[SMOOTH] = near + distance * distance * decay / 3
        kernels[FAR] = kernels[SMOOTH] * left.remoteness[:, None] * right.remoteness
        for place, kind in enumerate((SLOPE, CURVES, DEPTH, MOTION, SIZE, METRIC), start=2):
            np.matmul(left[place], right[place].T, out=kernels[kind])
        kernels[METRIC] *= left.stretched @ right.stretched.T
        return kernels, near / -6

    def variances(self, sites: Sites) -> Array:
        *linear, size, offsets, stretched = ((part**2).sum(1) for part in sites[2:])
        weights = self.mix.sum(axis=1)
        own = [sites.remoteness**2, *linear, offsets * stretched, size]
        return np.asarray(weights[LEVEL] + weights[SMOOTH] + weights[FAR:] @ own)

    def in_time(
        self, left: Moments, right: Moments, same: Array, derivatives: bool = False
    ) -> Array:
        """A matrix for each kernel. `same` tells which pairs are of one regime."""
        lags = np.abs(left.steps[:, None] - right.steps)
        kernels = np.zeros(((BY_CYCLE if derivatives else CYCLE) + 1, *lags.shape))
        change, glide = lags / self.weights[CHANGE_TIME], lags / self.weights[GLIDE_TIME]
        changed, glided = np.exp(-change) * same, np.exp(-glide)
        kernels[ALWAYS], kernels[REGIME] = 1.0, same
        kernels[CHANGE] = (1 + change) * changed
        kernels[WALK] = np.exp(lags / -c.WALK_TIME)
        kernels[GLIDE] = (1 + glide * (1 + glide / 3)) * glided
        if derivatives:
            kernels[BY_CHANGE] = change * change * changed
            kernels[BY_GLIDE] = glide * glide * (1 + glide) * glided / 3
        if self.frequency:
            ours, theirs = (harmonics(self.frequency * at.times) for at in (left, right))
            coherence = np.exp(lags / -c.CYCLE_TIME)
            kernels[CYCLE] = (ours @ theirs.conj().T).real * coherence
            if derivatives:
                turning = (ours * np.arange(1, len(c.HARMONICS) + 1) @ theirs.conj().T).imag
                phases = self.frequency * (left.times[:, None] - right.times)
                kernels[BY_CYCLE] = -turning * phases * coherence
        return kernels


def harmonics(phases: Array) -> Array:
    multiples = np.arange(1, len(c.HARMONICS) + 1)
    return np.asarray(np.exp(1j * phases[..., None] * multiples) * np.sqrt(c.HARMONICS))
