"""Bayesian regression for a handful of trials, averaged over which terms belong in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from tobyqa.arrays import Array

NOISE_LEVELS = np.geomspace(1e-6, 2, 40)  # in spreads of the targets


@dataclass(frozen=True)
class Term:
    """A Gaussian process, by its covariance among the trials and, last, the queries."""

    covariance: Array
    chance: float  # that it belongs, before the targets are seen

    @classmethod
    def line(cls, inputs: Array, slope: float, chance: float) -> "Term":
        """`slope` is its prior standard deviation."""
        scaled = (inputs - inputs[0]) * slope
        return cls(np.outer(scaled, scaled), chance)


def regress(terms: Sequence[Term], targets: Array, spread: float) -> tuple[Array, Array]:
    """The targets expected at the queries, and their standard errors with the noise included.

    The level is free, and the noise may have any size up to about `spread`.
    """
    count = len(targets)
    chances = np.array([term.chance for term in terms])
    models = np.array(list(product(*([1] if chance == 1 else [0, 1] for chance in chances))))
    kernels = np.tensordot(models, np.array([term.covariance for term in terms]) / spread**2, 1)

    # The level drops out of contrasts among the trials, and of a query less the trials' mean.
    kernels -= kernels[:, :count].mean(axis=1, keepdims=True)
    kernels -= kernels[:, :, :count].mean(axis=2, keepdims=True)
    contrasts = np.linalg.qr(np.ones((count, 1)), mode="complete")[0][:, 1:]
    sizes, axes = np.linalg.eigh(contrasts.T @ kernels[:, :count, :count] @ contrasts)
    axes = contrasts @ axes
    along, links = (targets - targets.mean()) / spread @ axes, kernels[:, count:, :count] @ axes

    # From here on the axes are model, level of noise, and contrast or query.
    noises = NOISE_LEVELS[:, None] ** 2
    variances = np.maximum(sizes, 1e-13 * sizes[:, -1:].clip(min=0))[:, None] + noises
    means = (along[:, None] / variances) @ links.mT
    doubts = kernels.diagonal(0, 1, 2)[:, None, count:] - (1 / variances) @ links.mT**2
    doubts = doubts.clip(min=0) + noises * (1 + 1 / count)
    evidence = -(along[:, None] ** 2 / variances + np.log(variances)).sum(axis=2) / 2
    evidence += np.log(np.where(models, chances, 1 - chances)).sum(axis=1)[:, None]
    evidence += np.log(NOISE_LEVELS) / 2  # an exact fit is possible, but not the rule
    weights = np.exp(evidence - evidence.max())
    weights /= weights.sum()
    mean = np.tensordot(weights, means)
    variance = np.tensordot(weights, doubts + (means - mean) ** 2)
    return targets.mean() + spread * mean, spread * np.sqrt(variance)
