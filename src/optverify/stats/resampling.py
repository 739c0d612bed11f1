"""Intervals that resample whole problems, so that they speak of problems not yet seen."""

import numpy as np

from tobyqa.arrays import Array

RESAMPLES = 2000


def ratio_interval(numerators: Array, denominators: Array) -> tuple[Array, Array]:
    """The 95% bootstrap interval of sum / sum. The last axis has one entry for each problem."""
    problems = numerators.shape[-1]
    draws = np.random.default_rng(0).multinomial(problems, [1 / problems] * problems, RESAMPLES).T
    totals = denominators @ draws
    ratios = numerators @ draws / np.where(totals > 0, totals, 1)
    low, high = np.percentile(ratios, [2.5, 97.5], axis=-1)
    return low, high
