"""Fresh points in the box, for a start or a restart."""

from functools import cache
from math import isqrt

import numpy as np
from numba import njit
from numpy.typing import NDArray

from qmamba.evolution.population import Points
from qmamba.problems import BOUND


def uniform(count: int, dimension: int, rng: np.random.Generator) -> Points:
    return rng.uniform(-BOUND, BOUND, (count, dimension))


def halton(count: int, dimension: int, rng: np.random.Generator) -> Points:
    """Halton points, with each coordinate's digits scrambled by a random factor, then shifted.

    SciPy's scrambling builds a permutation for every digit of every base, which costs more than a
    short episode does, and gigabytes in thousands of dimensions.
    """
    bases = _primes(dimension)
    unit = radical_inverses(count, bases, rng.integers(1, bases)) + rng.random(dimension)
    return (unit - np.floor(unit)) * (2 * BOUND) - BOUND


@njit(cache=True)
def radical_inverses(count: int, bases: NDArray[np.int64], factors: NDArray[np.int64]) -> Points:
    points = np.zeros((count, len(bases)))
    for j in range(len(bases)):
        for i in range(1, count):
            rest, digit = i // bases[j], i % bases[j]
            points[i, j] = (digit * factors[j] % bases[j] + points[rest, j]) / bases[j]
    return points


@cache
def _primes(count: int) -> NDArray[np.int64]:
    limit = 2 * count * count.bit_length() + 2  # above the count-th prime
    is_prime = np.arange(limit) >= 2
    for factor in range(2, isqrt(limit) + 1):
        is_prime[factor * factor :: factor] = False
    return np.flatnonzero(is_prime)[:count]
