"""Paired permutation tests, their intervals, Holm's correction and power."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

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
    p_below: float  # one-sided, for a mean below zero
    null: Array  # the mean difference under each sign pattern


def paired_test(differences: ArrayLike) -> PairedTest:
    """The sign-flip test of the mean of paired differences."""
    values = np.asarray(differences, dtype=float)
    if not values.size or not np.isfinite(values).all():
        raise ValueError("a paired test needs a finite difference for every pair")
    patterns, counts = _flip_patterns(len(values))
    flipped = _subset_sums(values, patterns)
    null = (values.sum() - 2 * flipped) / len(values)
    tie = 1e-12 * np.abs(values).max()  # sums that differ only by rounding are equal
    p_value = np.mean(np.abs(null) >= abs(values.mean()) - tie)
    p_below = np.mean(null <= values.mean() + tie)
    interval = _interval(flipped, counts)
    return PairedTest(float(values.mean()), *interval, float(p_value), float(p_below), null)


@lru_cache(maxsize=4)
def _flip_patterns(pairs: int) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """A column of bits for each pattern, eight pairs to a byte, and how many pairs each flips.

    The first pattern flips nothing, so the observed data always count.
    """

    def packed(bits: ArrayLike) -> NDArray[np.uint8]:
        return np.packbits(np.asarray(bits, dtype=bool), axis=1, bitorder="little")

    if pairs <= EXACT_UP_TO:
        patterns = packed(_all_patterns(pairs))
    else:
        rng, rows = np.random.default_rng(0), 512
        chunks = range(SAMPLED_PATTERNS // 2 // rows)
        half = np.vstack([packed(rng.integers(2, size=(rows, pairs))) for _ in chunks])
        half[0] = 0
        patterns = np.vstack([half, half ^ packed(np.ones((1, pairs)))])
    return patterns.T.copy(), np.bitwise_count(patterns).sum(axis=1, dtype=np.int64)


def _all_patterns(pairs: int) -> NDArray[np.int64]:
    return (np.arange(2**pairs)[:, None] >> np.arange(pairs)) & 1


def _subset_sums(values: Array, patterns: NDArray[np.uint8]) -> Array:
    """The sum of what each pattern flips, from a table of the 256 sums of each eight values."""
    tables = np.pad(values, (0, -len(values) % 8)).reshape(-1, 8) @ _all_patterns(8).T
    sums = np.zeros(patterns.shape[1])
    for table, chosen in zip(tables, patterns, strict=True):
        sums += table.take(chosen)
    return sums


def _interval(flipped: Array, counts: NDArray[np.int64]) -> tuple[float, float]:
    """Invert the test: a pattern changes sides as the shift passes the mean of what it flips."""
    subset_means = np.sort(flipped[counts > 0] / counts[counts > 0])
    # A shift is rejected while at most ALPHA / 2 of all patterns lie beyond it on one side.
    rank = int(ALPHA / 2 * len(counts)) - int((counts == 0).sum())
    if rank < 0:
        return -np.inf, np.inf
    return float(subset_means[rank]), float(subset_means[-1 - rank])


def means(table: pd.DataFrame, by: list[str], column: str) -> pd.DataFrame:
    """Means over seeds, with 95% intervals, and medians."""
    tests = ((key, paired_test(v), v.median()) for key, v in table.groupby(by, sort=False)[column])
    rows = [(*key, test.mean, test.low, test.high, median) for key, test, median in tests]
    return pd.DataFrame(rows, columns=[*by, "mean", "low", "high", "median"])


def holm(p_values: ArrayLike, family_size: int | None = None) -> Array:
    """Holm's adjusted p-values, in the order given.

    Members of the family that were not tested still count, so leaving one out helps no other.
    """
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw, kind="stable")
    adjusted = np.empty_like(raw)
    factors = (family_size or len(raw)) - np.arange(len(raw))
    adjusted[order] = np.maximum.accumulate(raw[order] * factors)
    return adjusted.clip(max=1.0)


def can_reject(pairs: ArrayLike, alpha: float) -> NDArray[np.bool_]:
    """Whether the sign-flip test of so many pairs can give a p-value as low as `alpha`."""
    return 2 ** (1 - np.asarray(pairs, dtype=float)) <= alpha


def power(effect: float, pairs: ArrayLike, alpha: float) -> Array:
    """The chance to detect a mean of `effect` standard deviations, by the paired t-test.

    It is zero where so few pairs cannot give the sign-flip test a p-value as low as `alpha`.
    """
    count = np.asarray(pairs, dtype=float)
    critical = stats.t.isf(alpha / 2, count - 1)
    chance = stats.nct.sf(critical, count - 1, abs(effect) * np.sqrt(count))
    return np.where(can_reject(count, alpha), chance, 0.0)


def seeds_to_settle(differences: ArrayLike, alpha: float) -> int | None:
    """Pairs for 80% power if the effect is as observed; None if that is past MOST_SEEDS."""
    values = np.asarray(differences, dtype=float)
    if len(values) < 2 or not values.any():
        return None
    effect = abs(values.mean()) / max(values.std(ddof=1), abs(values.mean()) / 10)
    counts = np.arange(len(values) + 1, MOST_SEEDS + 1)
    enough = counts[power(effect, counts, alpha) >= 0.8]
    return int(enough[0]) if enough.size else None
