"""Systems of equations, posed as sums of squared residuals."""

import numpy as np

from optverify.studies.paper_suite.formulas.parts import (
    Objective,
    badly_scaled,
    one_to,
    second_differences,
    squares,
)
from tobyqa.arrays import Array


def _least_squares(matrix: Array) -> Objective:
    return lambda x: squares(matrix.dot(x) - 1)


def arglina(n: int) -> Objective:
    return _least_squares(np.eye(2 * n, n) - 1 / n)


def arglinb(n: int) -> Objective:
    return _least_squares(np.outer(one_to(2 * n), one_to(n)))


def arglinc(n: int) -> Objective:
    """Rank one, with the first and last rows and columns zero."""
    return _least_squares(np.pad(np.outer(one_to(2 * n - 2), one_to(n)[1:-1]), 1))


def _tridiagonal_residuals(x: Array) -> Array:
    residuals = (3 - 2 * x) * x + 1
    residuals[1:] -= x[:-1]
    residuals[:-1] -= 2 * x[1:]
    return residuals


def broydn3d(n: int) -> Objective:
    return lambda x: squares(_tridiagonal_residuals(x))


def broydn7d(n: int) -> Objective:
    half = n // 2

    def objective(x: Array) -> float:
        residuals = np.concatenate([_tridiagonal_residuals(x), x[:half] + x[half : 2 * half]])
        return float((np.abs(residuals) ** (7 / 3)).sum())

    return objective


def brybnd(n: int) -> Objective:
    below, above = np.tri(n, k=-1) - np.tri(n, k=-6), np.eye(n, k=1)
    linear = 2 * np.eye(n) - below - above
    square, cube = -below, 5 * np.eye(n)
    # CUTEst's file swaps the squares and the cubes in the rows that have a full band.
    square[5:-2], cube[5:-2] = cube[5:-2].copy(), square[5:-2].copy()
    matrix = np.hstack([linear, square - above, cube])
    return lambda x: squares(matrix.dot(np.concatenate([x, x * x, x * x * x])))


def sbrybnd(n: int) -> Objective:
    return badly_scaled(brybnd(n), n)


def morebv(n: int) -> Objective:
    h, differences = 1 / (n + 1), second_differences(n)
    shift = 1 + h * one_to(n)
    return lambda x: squares(differences.dot(x) + h * h / 2 * (x + shift) ** 3)


def integreq(n: int) -> Objective:
    t = one_to(n) / (n + 1)
    green = np.minimum.outer(t, t) * (1 - np.maximum.outer(t, t)) / (2 * n + 2)
    return lambda x: squares(x + green.dot((x + t + 1) ** 3))


def freuroth(n: int) -> Objective:
    def objective(x: Array) -> float:
        a, b = x[:-1], x[1:]
        return squares(a - 13 + ((5 - b) * b - 2) * b) + squares(a - 29 + ((1 + b) * b - 14) * b)

    return objective


def brownal(n: int) -> Objective:
    """As in CUTEst's file, the product runs over the first ten coordinates whatever n is."""
    return lambda x: squares(x[:-1] + (x.sum() - n - 1)) + (x[:10].prod() - 1) ** 2


def trigon(n: int) -> Objective:
    index = one_to(n)

    def objective(x: Array) -> float:
        cosines = np.cos(x)
        return squares(index * (cosines + np.sin(x) - 1) + (cosines.sum() - n))

    return objective


def penalty2(n: int) -> Objective:
    index = one_to(n)
    targets = np.exp(index[1:] / 10) + np.exp(index[:-1] / 10)

    def objective(x: Array) -> float:
        e = np.exp(x / 10)
        small = squares(e[1:] + e[:-1] - targets) + squares(e[1:] - np.exp(-0.1))
        return float((x[0] - 0.2) ** 2 + 1e-5 * small + (index[::-1].dot(x * x) - 1) ** 2)

    return objective
