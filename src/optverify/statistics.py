"""Paired permutation tests, their intervals, Holm's correction and power."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from optverify.claims import Verdict
from tobyqa.arrays import Array

ALPHA = 0.05
EXACT_UP_TO = 16  # pairs; past this, sign patterns are sampled
SAMPLED_PATTERNS = 2**16
MOST_SEEDS = 1000  # past this, "seeds needed" is no useful advice


@dataclass(frozen=True)
class PairedTest:
    mean: float
    low: float  # the 95% interval: every shift that the same test would not reject
    high: float
    p_value: float  # two-sided
    null: Array  # the mean difference under each sign pattern


def paired_test(differences: ArrayLike) -> PairedTest:
    """The sign-flip test of the mean of paired differences."""
    values = np.asarray(differences, dtype=float)
    if not values.size or not np.isfinite(values).all():
        raise ValueError("a paired test needs a finite difference for every pair")
    flipped = _flip_patterns(len(values))
    null = (1 - 2 * flipped) @ values / len(values)
    tie = 1e-12 * np.abs(values).max()  # sums that differ only by rounding are equal
    p_value = np.mean(np.abs(null) >= abs(values.mean()) - tie)
    return PairedTest(float(values.mean()), *_interval(values, flipped), float(p_value), null)


def _flip_patterns(pairs: int) -> Array:
    """Rows of 0 and 1. The first row flips nothing, so the observed data always count."""
    if pairs <= EXACT_UP_TO:
        return ((np.arange(2**pairs)[:, None] >> np.arange(pairs)) & 1).astype(float)
    half = np.random.default_rng(0).integers(2, size=(SAMPLED_PATTERNS // 2, pairs))
    half[0] = 0
    return np.vstack([half, 1 - half]).astype(float)


def _interval(values: Array, flipped: Array) -> tuple[float, float]:
    """Invert the test: a pattern changes sides as the shift passes the mean of what it flips."""
    counts = flipped.sum(axis=1)
    subset_means = np.sort((flipped @ values)[counts > 0] / counts[counts > 0])
    # A shift is rejected while at most ALPHA / 2 of all patterns lie beyond it on one side.
    rank = int(ALPHA / 2 * len(flipped)) - int((counts == 0).sum())
    if rank < 0:
        return -np.inf, np.inf
    return float(subset_means[rank]), float(subset_means[-1 - rank])


def holm(p_values: ArrayLike) -> Array:
    """Holm's adjusted p-values, in the order given."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw, kind="stable")
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return adjusted.clip(max=1.0)


def verdict(gain: float, p_value: float) -> Verdict:
    """`gain` is positive where the data lean the claim's way."""
    if p_value > ALPHA:
        return "inconclusive"
    return "supported" if gain > 0 else "refuted"


def power(effect: float, pairs: ArrayLike, alpha: float) -> Array:
    """The chance to detect a mean of `effect` standard deviations, by the paired t-test.

    It is zero where so few pairs cannot give the sign-flip test a p-value as low as `alpha`.
    """
    count = np.asarray(pairs, dtype=float)
    critical = stats.t.isf(alpha / 2, count - 1)
    chance = stats.nct.sf(critical, count - 1, abs(effect) * np.sqrt(count))
    return np.where(2 ** (1 - count) <= alpha, chance, 0.0)


def seeds_to_settle(differences: ArrayLike, alpha: float) -> int | None:
    """Pairs for 80% power if the effect is as observed; None if that is past MOST_SEEDS."""
    values = np.asarray(differences, dtype=float)
    if len(values) < 2 or not values.any():
        return None
    effect = abs(values.mean()) / max(values.std(ddof=1), abs(values.mean()) / 10)
    counts = np.arange(len(values) + 1, MOST_SEEDS + 1)
    enough = counts[power(effect, counts, alpha) >= 0.8]
    return int(enough[0]) if enough.size else None
