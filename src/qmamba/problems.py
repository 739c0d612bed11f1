"""What an algorithm minimises, and the paper's split of the BBOB functions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from math import isfinite

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qmamba.arguments import check_counts

BOUND = 5.0  # every problem is searched in [-BOUND, BOUND]^d
MAX_DIMENSION = 50_000

# VALIDATION is taken out of the paper's 16 training functions, to choose checkpoints on.
TRAINING = (1, 12, 13, 15, 16, 17, 19, 20, 21, 22, 23, 24)
VALIDATION = (4, 11, 14, 18)
TEST = (2, 3, 5, 6, 7, 8, 9, 10)

_FUNCTIONS_OF_DIMENSION = {
    5: (2, 3, 6, 11, 15),
    10: (4, 8, 9, 10, 13, 19, 22),
    20: (7, 14, 16, 20, 21, 23, 24),
    50: (1, 5, 12, 17, 18),
}
_DIMENSIONS = {f: d for d, functions in _FUNCTIONS_OF_DIMENSION.items() for f in functions}
_COCO_PRECISION = 1e-8


@dataclass(frozen=True)
class Problem:
    name: str
    dimension: int
    # From an (n, dimension) array to n costs. NaN, ±∞ and masked values count as the worst.
    evaluate: Callable[[NDArray[np.float64]], ArrayLike] = field(repr=False)
    optimum: float | None = None  # the least cost, where it is known
    # Costs this close count as equal. By default it follows their scale.
    tolerance: float | None = None
    budget: int | None = None  # the most evaluations of an episode
    # Every decade of error earns the same, where the paper's reward sees the first two or three.
    log_reward: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.dimension <= MAX_DIMENSION:
            raise ValueError(f"the dimension must be 1 to {MAX_DIMENSION}, not {self.dimension}")
        if self.optimum is not None and not isfinite(self.optimum):
            raise ValueError(f"the optimum must be a finite number or None, not {self.optimum}")
        if self.tolerance is not None and not 0 < self.tolerance < np.inf:
            raise ValueError(f"the tolerance must be above 0 or None, not {self.tolerance}")
        if self.budget is not None:
            check_counts(1, budget=self.budget)


@cache
def bbob(function: int, dimension: int | None = None, instance: int = 1) -> Problem:
    """COCO's noiseless function of this number, by default in the dimension of the paper."""
    import cocoex  # here, since `minimize` has no use for it

    if function not in _DIMENSIONS:
        raise ValueError(f"the BBOB functions are numbered 1 to 24, not {function!r}")
    dimension = dimension or _DIMENSIONS[function]
    coco = cocoex.BareProblem("bbob", function, dimension, instance)
    return Problem(f"f{function}", dimension, coco, coco.best_value(), _COCO_PRECISION)
