"""How far an episode has come: its best point, and the reward for improving on it."""

import sys
from math import inf, log10

import numpy as np
from numba import njit
from numpy.typing import NDArray

from qmamba.costs import as_costs
from qmamba.evolution.population import Points, Population
from qmamba.problems import Problem

_RELATIVE_TOLERANCE = 1e-12
_DECADES = 10  # of error, that earn a log score of 1


class Progress:
    """Every evaluation of an episode goes through here."""

    def __init__(self, problem: Problem, budget: int | None = None) -> None:
        self.problem = problem
        self.budget = budget or sys.maxsize
        self.evaluations = 0
        self.best_cost = inf  # until an evaluation succeeds
        self.best_point = np.zeros(problem.dimension)
        # Of the first evaluations that succeed: as a rule, the first population's.
        self.first_best = self.first_median = self.first_worst = inf

    def evaluate(self, points: Points) -> Population:
        """Points beyond the budget are not evaluated, and count as failures."""
        if (left := self.left) < len(points):
            costs = np.full(len(points), inf)
            if left:
                costs[:left] = self.evaluate(points[:left]).costs
            return Population(points, costs)
        # Copies both ways, since an objective may write to its argument or reuse its result.
        costs = as_costs(self.problem.evaluate(points.copy()), len(points), self.problem.name)
        self.evaluations += len(points)
        best = costs.argmin()
        if costs[best] < self.best_cost:
            if self.best_cost == inf:
                ranked = np.sort(costs[costs < inf]).tolist()
                self.first_best, self.first_worst = ranked[0], ranked[-1]
                self.first_median = ranked[len(ranked) // 2]
            self.best_cost, self.best_point = float(costs[best]), points[best].copy()
        return Population(points, costs)

    def evaluate_children(self, children: Points, parents: Population) -> Population:
        """A child that equals its parent, as exponential crossover's often do, takes its cost."""
        changed = _changed_rows(children, parents.points)
        if len(changed) == len(children):
            return self.evaluate(children)
        costs = parents.costs.copy()
        if len(changed):
            costs[changed] = self.evaluate(children.take(changed, axis=0)).costs
        return Population(children, costs)

    def tolerance(self, cost: float) -> float:
        """The difference from `cost` that counts as none.

        By default it is relative to the cost or to the first population's spread, whichever is
        less, so that neither a small unit nor a large offset hides real differences.
        """
        spread = self.first_median / 2 - self.first_best / 2
        return self.problem.tolerance or _RELATIVE_TOLERANCE * min(abs(cost), spread)

    @property
    def left(self) -> int:
        """Evaluations."""
        return self.budget - self.evaluations

    @property
    def error(self) -> float:
        """The best cost, less the optimum where that is known."""
        optimum = self.problem.optimum
        return self.best_cost if optimum is None else max(self.best_cost - optimum, 0.0)

    @property
    def solved(self) -> bool:
        optimum, tolerance = self.problem.optimum, self.problem.tolerance
        return optimum is not None and self.best_cost <= optimum + (tolerance or 0)

    @property
    def score(self) -> float:
        """Rises from 0 towards 1. With a known optimum it is the paper's Perf."""
        if self.best_cost == self.first_best:
            return 0.0
        gained, rest = self._gained_and_rest()
        return gained / (gained + rest) if rest else 1.0

    @property
    def log_score(self) -> float:
        """Rises from 0 with each decade of error that is removed, down to the tolerance."""
        if self.best_cost == self.first_best:
            return 0.0
        gained, rest = self._gained_and_rest()
        rest = max(rest, (self.problem.tolerance or _RELATIVE_TOLERANCE * gained) / 2)
        return -log10(rest / (gained + rest)) / _DECADES if rest else 0.0

    @property
    def earned(self) -> float:
        """The sum of the rewards so far."""
        return self.log_score if self.problem.log_reward else self.score

    def _gained_and_rest(self) -> tuple[float, float]:
        """In halves, which cannot overflow.

        An unknown optimum is taken to lie as far below the best cost as the first population's
        best lay below its median, so that neither the costs' sign nor their unit matters.
        """
        gained = self.first_best / 2 - self.best_cost / 2
        if self.problem.optimum is None:
            return gained, self.first_median / 2 - self.first_best / 2
        return gained, self.error / 2


@njit(cache=True)
def _changed_rows(points: Points, originals: Points) -> NDArray[np.int64]:
    rows, count = np.empty(len(points), np.int64), 0
    for i in range(len(points)):
        changed = False
        for j in range(points.shape[1]):
            changed |= points[i, j] != originals[i, j]
        rows[count] = i
        count += changed
    return rows[:count]
