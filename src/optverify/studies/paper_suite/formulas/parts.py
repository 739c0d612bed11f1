"""Pieces that many formulas share."""

from collections.abc import Callable

import numpy as np

from tobyqa.arrays import Array

Objective = Callable[[Array], float]


def squares(terms: Array) -> float:
    return float(terms.dot(terms))


def fourths(terms: Array) -> float:
    return squares(terms * terms)


def one_to(n: int) -> Array:
    return np.arange(1.0, n + 1)


def second_differences(n: int) -> Array:
    return 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)


def cyclic_sums(n: int, *patterns: tuple[int, int]) -> Array:
    """Row i adds up x at mod(a·i − b, n) + 1 for each pattern (a, b), counting from one."""
    rows = np.arange(1, n + 1)
    return np.sum([np.eye(n)[(a * rows - b) % n] for a, b in patterns], axis=0)


def badly_scaled(objective: Objective, n: int) -> Objective:
    scales = np.exp(np.linspace(0, 12, n))
    return lambda x: objective(scales * x)
