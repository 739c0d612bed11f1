"""Differential evolution's mutation and its two crossovers."""

from math import log

import numpy as np
from numba import njit
from numpy.typing import NDArray

from qmamba.evolution.population import Points

# Where a term of the mutation comes from.
SELF = 0
BEST = 1  # the best point so far
OTHER = 2  # a random member, distinct from SELF and from every other OTHER
ARCHIVED = 3  # a random point of the archive; an OTHER while that is empty
ANY = 4  # a random point of the population and the archive together

Donors = tuple[int, int, int, int, int]


def mutants(
    donors: Donors,
    parents: Points,
    archive: Points,
    best: NDArray[np.float64],
    f1: float,
    f2: float,
    rng: np.random.Generator,
) -> Points:
    """a + F1 (b − c) + F2 (d − e) for each parent, where `donors` names the sources of a to e."""
    return _mutants(donors, parents, archive, best, f1, f2, rng.random((len(parents), 5)))


@njit(cache=True)
def _mutants(
    donors: Donors,
    parents: Points,
    archive: Points,
    best: NDArray[np.float64],
    f1: float,
    f2: float,
    draws: NDArray[np.float64],
) -> Points:
    size, dimension = parents.shape
    result = np.empty((size, dimension))
    terms = np.empty((5, dimension))
    others = np.empty(size - 1, np.int64)  # partly shuffled, to draw without replacement
    for i in range(size - 1):
        others[i] = i
    for i in range(size):
        drawn = 0
        for k in range(5):
            donor, row = donors[k], i  # rows from `size` on are the archive's
            if donor == OTHER or (donor == ARCHIVED and len(archive) == 0):
                pick = drawn + int(draws[i, k] * (size - 1 - drawn))
                others[drawn], others[pick] = others[pick], others[drawn]
                row = others[drawn] + (others[drawn] >= i)
                drawn += 1
            elif donor == ARCHIVED:
                row = size + int(draws[i, k] * len(archive))
            elif donor == ANY:
                row = int(draws[i, k] * (size + len(archive)))
            if donor == BEST:
                for j in range(dimension):
                    terms[k, j] = best[j]
            elif row < size:
                for j in range(dimension):
                    terms[k, j] = parents[row, j]
            else:
                for j in range(dimension):
                    terms[k, j] = archive[row - size, j]
        for j in range(dimension):
            step = f1 * (terms[1, j] - terms[2, j]) + f2 * (terms[3, j] - terms[4, j])
            result[i, j] = terms[0, j] + step
    return result


def binomial(parents: Points, mutants: Points, rate: float, rng: np.random.Generator) -> Points:
    """Each coordinate is the mutant's with probability `rate`, and a random one always is."""
    return _binomial(parents, mutants, rate, rng.random((len(parents), parents.shape[1] + 1)))


@njit(cache=True)
def _binomial(parents: Points, mutants: Points, rate: float, draws: NDArray[np.float64]) -> Points:
    size, dimension = parents.shape
    children = np.empty((size, dimension))
    for i in range(size):
        for j in range(dimension):
            parent, mutant = parents[i, j], mutants[i, j]
            children[i, j] = mutant if draws[i, j] < rate else parent
        forced = int(draws[i, dimension] * dimension)
        children[i, forced] = mutants[i, forced]
    return children


def exponential(parents: Points, mutants: Points, rate: float, rng: np.random.Generator) -> Points:
    """A run of the mutant's coordinates that takes each next one with probability `rate`.

    As in the paper's code, the run may be empty, does not wrap around, and never starts at the
    last of several coordinates.
    """
    return _exponential(parents, mutants, rate, rng.random((len(parents), 2)))


@njit(cache=True)
def _exponential(
    parents: Points, mutants: Points, rate: float, draws: NDArray[np.float64]
) -> Points:
    size, dimension = parents.shape
    children = np.empty((size, dimension))
    for i in range(size):
        start = int(draws[i, 0] * (dimension - 1))
        length = dimension if rate == 1 else int(log(1 - draws[i, 1]) / log(rate))
        for j in range(dimension):
            parent, mutant = parents[i, j], mutants[i, j]
            children[i, j] = mutant if start <= j < start + length else parent
    return children
