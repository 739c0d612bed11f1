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
        _move_inside(rule, children, parents)
    return children


@njit(cache=True)
def _move_inside(rule: int, children: Points, parents: Points) -> None:
    for i in range(len(children)):
        for j in range(children.shape[1]):
            value = children[i, j]
            if abs(value) <= BOUND:
                continue
            crossed = BOUND if value > 0 else -BOUND
            if rule == CLIP:
                children[i, j] = crossed
            elif rule == WRAP:
                children[i, j] = (value + BOUND) % (2 * BOUND) - BOUND
            elif rule == MIRROR:
                children[i, j] = abs((value - BOUND) % (4 * BOUND) - 2 * BOUND) - BOUND
            else:
                children[i, j] = (parents[i, j] + crossed) / 2
