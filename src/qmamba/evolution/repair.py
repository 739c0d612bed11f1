"""Five ways to bring a child back into the box."""

import numpy as np
from numba import njit

from qmamba.evolution.population import Points
from qmamba.problems import BOUND

CLIP, REDRAW, WRAP, MIRROR, HALVE = range(5)


def repair(rule: int, children: Points, parents: Points, rng: np.random.Generator) -> Points:
    """Changes `children` in place, and returns them."""
    if rule == REDRAW:
        outside = np.abs(children) > BOUND
        children[outside] = rng.uniform(-BOUND, BOUND, np.count_nonzero(outside))
    else:
        _move_inside(rule, children, parents, BOUND)
    return children


@njit(cache=True)
def _move_inside(rule: int, children: Points, parents: Points, bound: float) -> None:
    for i in range(len(children)):
        for j in range(children.shape[1]):
            value = children[i, j]
            if abs(value) <= bound:
                continue
            crossed = bound if value > 0 else -bound
            if rule == CLIP:
                children[i, j] = crossed
            elif rule == WRAP:
                children[i, j] = (value + bound) % (2 * bound) - bound
            elif rule == MIRROR:
                children[i, j] = abs((value - bound) % (4 * bound) - 2 * bound) - bound
            else:
                children[i, j] = (parents[i, j] + crossed) / 2
