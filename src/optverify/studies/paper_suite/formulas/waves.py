"""Problems with trigonometric or exponential terms, most of them with many minima."""

import numpy as np

from optverify.studies.paper_suite.formulas.parts import (
    Objective,
    badly_scaled,
    cyclic_sums,
    fourths,
    one_to,
    second_differences,
    squares,
)
from optverify.studies.paper_suite.formulas.polynomials import SPARSE_PATTERNS
from tobyqa.arrays import Array


def cosine(n: int) -> Objective:
    return lambda x: np.cos(x[:-1] ** 2 - x[1:] / 2).sum()


def scosine(n: int) -> Objective:
    return badly_scaled(cosine(n), n)


def eg2(n: int) -> Objective:
    return lambda x: np.sin(x[:-1] ** 2 + (x[0] - 1)).sum() + np.sin(x[-1] ** 2) / 2


def genhumps(n: int) -> Objective:
    def objective(x: Array) -> float:
        sines = np.sin(20 * x)
        return squares(sines[:-1] * sines[1:]) + 0.05 * (squares(x[:-1]) + squares(x[1:]))

    return objective


def sinquad(n: int) -> Objective:
    """CUTEst's corrected SINQUAD2; its SINQUAD forgets to square the middle terms."""

    def objective(x: Array) -> float:
        gaps = x[1:] ** 2 - x[0] ** 2
        return float((x[0] - 1) ** 4 + squares(gaps + np.sin(x[1:] - x[-1])))

    return objective


def schmvett(n: int) -> Objective:
    def objective(x: Array) -> float:
        a, b, c = x[:-2], x[1:-1], x[2:]
        peaks = 1 / (1 + (a - b) ** 2) + np.exp(-(((a + c) / b - 2) ** 2))
        return float(-(peaks + np.sin((3.141593 * b + c) / 2)).sum())  # π as CUTEst rounds it

    return objective


def sparsine(n: int) -> Objective:
    sums = np.sqrt(one_to(n) / 2)[:, None] * cyclic_sums(n, *SPARSE_PATTERNS)
    return lambda x: squares(sums.dot(np.sin(x)))


def noncvxu2(n: int) -> Objective:
    sums = cyclic_sums(n, (1, 1), (3, 2), (7, 3))

    def objective(x: Array) -> float:
        totals = sums.dot(x)
        return float(squares(totals) + 4 * np.cos(totals).sum())

    return objective


def cragglvy(n: int) -> Objective:
    blocks = np.arange(0, n - 3, 2) + np.arange(4)[:, None]

    def objective(x: Array) -> float:
        a, b, c, d = x[blocks]
        steep = fourths(np.exp(a) - b) + 100 * squares((b - c) ** 3) + fourths(a * a)
        return steep + fourths(np.tan(c - d) + c - d) + squares(d - 1)

    return objective


def tointgss(n: int) -> Objective:
    def objective(x: Array) -> float:
        widths = x[2:] ** 2
        wells = 2 - np.exp(-((x[:-2] - x[1:-1]) ** 2) / (0.1 + widths))
        return float(wells.dot(10 / (n - 2) + widths))

    return objective


def _boundary_value(slopes: Array, weight: float, scale: float) -> Objective:
    half = second_differences(len(slopes)) / 2
    return lambda x: scale * (x.dot(half.dot(x) + slopes) - weight * np.cos(x).sum())


def fletcbv2(n: int) -> Objective:
    h2 = 1 / (n + 1) ** 2
    return _boundary_value(-2 * h2 - np.eye(n)[-1], h2, 1.0)


def fletcbv3(n: int) -> Objective:
    return _boundary_value(np.full(n, 1.0 + 2 * (n + 1) ** 2), (n + 1) ** 2, 1e-8)
