"""Quadratics, quartics and the Dixon–Maany family."""

import numpy as np

from optverify.studies.paper_suite.formulas.parts import (
    Objective,
    cyclic_sums,
    fourths,
    one_to,
    squares,
)
from tobyqa.arrays import Array

DIXMAAN_LETTERS = "abcdefghijkl"
SPARSE_PATTERNS = tuple((a, 1) for a in (1, 2, 3, 5, 7, 11))


def dqdrtic(n: int) -> Objective:
    return lambda x: squares(x[:-2]) + 100 * (squares(x[1:-1]) + squares(x[2:]))


def tridia(n: int) -> Objective:
    weights = np.sqrt(one_to(n)[1:])
    return lambda x: (x[0] - 1) ** 2 + squares(weights * (2 * x[1:] - x[:-1]))


def dixon3dq(n: int) -> Objective:
    return lambda x: (x[0] - 1) ** 2 + squares(x[1:-1] - x[2:]) + (x[-1] - 1) ** 2


def quartc(n: int) -> Objective:
    minimum = one_to(n)
    return lambda x: fourths(x - minimum)


def power(n: int) -> Objective:
    weights = one_to(n)
    return lambda x: weights.dot(x * x) ** 2


def nondquar(n: int) -> Objective:
    return lambda x: fourths(x[:-2] + x[1:-1] + x[-1]) + (x[0] - x[1]) ** 2 + (x[-2] - x[-1]) ** 2


def arwhead(n: int) -> Objective:
    return lambda x: squares(x[:-1] ** 2 + x[-1] ** 2) + 3 * (n - 1) - 4 * x[:-1].sum()


def engval1(n: int) -> Objective:
    return lambda x: squares(x[:-1] ** 2 + x[1:] ** 2) + 3 * (n - 1) - 4 * x[:-1].sum()


def bdqrtic(n: int) -> Objective:
    band = np.sum([(k + 1) * np.eye(n - 4, n, k) for k in range(4)], axis=0)
    band[:, -1] += 5
    return lambda x: squares(3 - 4 * x[:-4]) + squares(band.dot(x * x))


def edensch(n: int) -> Objective:
    return lambda x: 16 + fourths(x[:-1] - 2) + squares((x[:-1] - 2) * x[1:]) + squares(x[1:] + 1)


def powellsg(n: int) -> Objective:
    def objective(x: Array) -> float:
        a, b, c, d = x[: n - n % 4].reshape(-1, 4).T
        return squares(a + 10 * b) + 5 * squares(c - d) + fourths(b - 2 * c) + 10 * fourths(a - d)

    return objective


def curly(n: int, band: int) -> Objective:
    sums = np.tri(n, k=band) - np.tri(n, k=-1)  # row i adds up x_i … x_{i+band}

    def objective(x: Array) -> float:
        q = sums.dot(x)
        return float(q.dot(q * (q * q - 20) - 0.1))

    return objective


def sparsqur(n: int) -> Objective:
    sums = np.sqrt(one_to(n) / 8)[:, None] * cyclic_sums(n, *SPARSE_PATTERNS)
    return lambda x: squares(sums.dot(x * x))


def penalty1(n: int) -> Objective:
    return lambda x: 1e-5 * squares(x - 1) + (x.dot(x) - 0.25) ** 2


def vardim(n: int) -> Objective:
    weights = one_to(n)

    def objective(x: Array) -> float:
        total = weights.dot(x - 1)
        return float(squares(x - 1) + total**2 + total**4)

    return objective


def dixmaan(n: int, letter: str) -> Objective:
    """Defined on three blocks of m; coordinates past them add their squares."""
    exponent, member = divmod(DIXMAAN_LETTERS.index(letter), 4)
    beta, gamma = (0.0, 0.0625, 0.125, 0.26)[member], (0.125, 0.0625, 0.125, 0.26)[member]
    m = n // 3
    weights = np.ones(n)
    weights[: 3 * m] = (one_to(3 * m) / (3 * m)) ** exponent

    def objective(x: Array) -> float:
        s = x * x
        neighbours = squares(x[: 3 * m - 1] * (x + s)[1 : 3 * m])
        thirds = squares(x[: 2 * m] * s[m : 3 * m]) + (weights * x)[:m].dot(x[2 * m : 3 * m])
        return float(1 + weights.dot(s) + beta * neighbours + gamma * thirds)

    return objective
