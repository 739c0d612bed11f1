"""Standard test functions on the unit cube. Each takes points along the last axis."""

import numpy as np

from tobyqa.arrays import Array

DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
HARTMANN_3 = (
    np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]]),
    1e-4
    * np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]),
)
HARTMANN_6 = (
    np.array(
        [
            [10, 3, 17, 3.5, 1.7, 8],
            [0.05, 10, 17, 0.1, 8, 14],
            [3, 3.5, 1.7, 10, 17, 8],
            [17, 8, 0.05, 10, 0.1, 14],
        ]
    ),
    1e-4
    * np.array(
        [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ]
    ),
)


def hartmann(points: Array) -> Array:
    size = points.shape[-1]
    sharpness, centres = (table[:, :size] for table in (HARTMANN_3 if size == 3 else HARTMANN_6))
    return np.asarray(
        -np.exp(-(sharpness * (points[..., None, :] - centres) ** 2).sum(-1)) @ DEPTHS
    )


def ackley(points: Array) -> Array:
    x = 64 * points - 32
    funnel = 20 * np.exp(-0.2 * np.sqrt((x**2).mean(-1)))
    return np.asarray(20 + np.e - funnel - np.exp(np.cos(2 * np.pi * x).mean(-1)))


def powell(points: Array) -> Array:
    a, b, c, d = np.moveaxis(9 * points - 4, -1, 0)
    return np.asarray((a + 10 * b) ** 2 + 5 * (c - d) ** 2 + (b - 2 * c) ** 4 + 10 * (a - d) ** 4)


def rosenbrock(points: Array) -> Array:
    x = 2.5 * points - 1
    return np.asarray((100 * (x[..., 1:] - x[..., :-1] ** 2) ** 2 + (1 - x[..., :-1]) ** 2).sum(-1))


def styblinski_tang(points: Array) -> Array:
    x = 10 * points - 5
    return np.asarray((x**4 - 16 * x**2 + 5 * x).sum(-1) / 2)


def levy(points: Array) -> Array:
    w = 1 + (20 * points - 11) / 4
    inner, last = w[..., :-1], w[..., -1]
    middle = ((inner - 1) ** 2 * (1 + 10 * np.sin(np.pi * inner + 1) ** 2)).sum(-1)
    ends = np.sin(np.pi * w[..., 0]) ** 2 + (last - 1) ** 2 * (1 + np.sin(2 * np.pi * last) ** 2)
    return np.asarray(middle + ends)
