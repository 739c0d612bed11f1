"""Rosenbrock's curved valley and its relatives."""

import numpy as np

from optverify.studies.paper_suite.formulas.parts import Objective, squares
from tobyqa.arrays import Array

TOINT_WEIGHTS = (
    *(1.25, 1.4, 2.4, 1.4, 1.75, 1.2, 2.25, 1.2, 1.0, 1.1, 1.5, 1.6, 1.25, 1.25, 1.2, 1.2, 1.4),
    *(0.5, 0.5, 1.25, 1.8, 0.75, 1.25, 1.4, 1.6, 2.0, 1.0, 1.6, 1.25, 2.75, 1.25, 1.25, 1.25, 3.0),
    *(1.5, 2.0, 1.25, 1.4, 1.8, 1.5, 2.2, 1.4, 1.5, 1.25, 2.0, 1.5, 1.25, 1.4, 0.6, 1.5),
)


def _walls(x: Array, y: Array) -> float:
    return 100 * squares(y - x * x)


def genrose(n: int) -> Objective:
    return lambda x: 1 + _walls(x[:-1], x[1:]) + squares(x[1:] - 1)


def srosenbr(n: int) -> Objective:
    return lambda x: _walls(x[: n - 1 : 2], x[1::2]) + squares(x[: n - 1 : 2] - 1)


def extrosnb(n: int) -> Objective:
    return lambda x: _walls(x[:-1], x[1:]) + (x[0] - 1) ** 2


def fletchcr(n: int) -> Objective:
    return lambda x: _walls(x[:-1], x[1:]) + squares(x[:-1] - 1)


def nondia(n: int) -> Objective:
    return lambda x: _walls(x[:-1], x[:1]) + (x[0] - 1) ** 2


def chnrosnb(n: int) -> Objective:
    weights = 4 * np.array(TOINT_WEIGHTS[1:n])
    return lambda x: squares(weights * (x[:-1] - x[1:] ** 2)) + squares(x[1:] - 1)


def liarwhd(n: int) -> Objective:
    return lambda x: 4 * squares(x * x - x[0]) + squares(x - 1)


def tquartic(n: int) -> Objective:
    return lambda x: (x[0] - 1) ** 2 + squares(x[0] ** 2 - x[1:] ** 2)


def woods(n: int, stride: int = 4) -> Objective:
    blocks = np.arange(0, n - 3, stride) + np.arange(4)[:, None]

    def objective(x: Array) -> float:
        a, b, c, d = x[blocks]
        valleys = _walls(a, b) + 0.9 * _walls(c, d) + squares(a - 1) + squares(c - 1)
        return valleys + 10 * squares(b + d - 2) + 0.1 * squares(b - d)

    return objective


def chainwoo(n: int) -> Objective:
    overlapping = woods(n, stride=2)
    return lambda x: 1 + overlapping(x)
