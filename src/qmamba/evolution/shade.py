"""`shade`, our own algorithm: differential evolution that is paced by a budget of evaluations.

It builds on L-SHADE (Tanabe and Fukunaga, 2014): F and Cr follow their recent successes, and the
population shrinks. Some trials cross over along the population's principal axes, and a population
that has converged starts again. Each of the controller's decisions holds for an equal share of the
budget, so an episode has as many decisions whatever its budget is.
"""

from collections.abc import Callable, Sequence
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from qmamba.actions import BINS
from qmamba.evolution import sampling, shade_kernels
from qmamba.evolution.population import Population, union
from qmamba.evolution.progress import Progress
from qmamba.problems import BOUND, Problem

DEFAULT_BUDGET = 20_000
_SMALLEST, _LARGEST = 6, 2000  # populations
_MEMORY_SLOTS = 5
_MOST_ROTATED = 200  # dimensions; finding the axes takes their cube in time


class ShadeEpisode:
    def __init__(
        self, problem: Problem, seed: int, decisions: int, start: NDArray[np.float64] | None = None
    ) -> None:
        self._rng = np.random.default_rng(seed)
        self._budget = problem.budget or DEFAULT_BUDGET
        self._decisions, self._decision = decisions, 0
        self.progress = Progress(problem, self._budget)
        self._restart(start)
        self._successes = self._trials = 0
        self._spread_before = self._gained = 0.0

    def state(self) -> tuple[float, ...]:
        """Nine numbers, in the places where the paper's are logged or not. See `scaling`."""
        points, costs = self.population
        dimension, spread = points.shape[1], self._cost_spread()
        distances = np.sqrt(np.square(points - points[0]).sum(axis=1))
        far, near = distances[len(costs) // 2 :].mean(), distances[1 : len(costs) // 2].mean()
        return (
            _share(self._successes + 1, self._trials + 1),
            distances.mean() / (2 * BOUND * sqrt(dimension)),
            max(_share(self._gained, spread), 1e-2),
            1 - self._decision / self._decisions,
            self._rotated_share(),
            # These two are clipped to the sizes that training covers.
            1 / min(max(dimension, 2), 40),
            1e3 / min(max(self._budget, 2e3), 1e5),
            max(_share(spread, self._spread_before), 1e-2),
            _share(near, far),  # about 1/2 where cost says nothing of the distance to the best
        )

    def step(self, bins: Sequence[int], each_generation: Callable[[], None] | None = None) -> float:
        """Spends the next share of the budget. The reward is the fall in log error."""
        size, elite, f, cr, rotated, archived = (chosen / (BINS - 1) for chosen in bins)
        full_size = sqrt(self._budget) * 2 ** (5 * size - 3.5)
        progress = self.progress
        best, score_before = progress.best_cost, progress.log_score
        self._successes, self._trials, self._spread_before = 0, 0, self._cost_spread()
        self._decision += 1
        end = self._budget * self._decision // self._decisions
        while progress.evaluations < end and not progress.solved:
            left = 1 - progress.evaluations / self._budget
            target = min(round(_SMALLEST + full_size * left), _LARGEST)
            if self._converged():
                self._restart()
            if self._fresh:
                self._fill(target)
            else:
                share = min(max(self._rotated_share() + rotated - 0.5, 0.05), 0.95)
                share *= progress.problem.dimension <= _MOST_ROTATED
                controls = 0.02 * 30**elite, 0.3 * (f - 0.5), 0.3 * (cr - 0.5), share, archived
                self._generation(target, controls)
            if each_generation:
                each_generation()
        self._gained = best / 2 - progress.best_cost / 2
        return progress.log_score - score_before

    def _restart(self, start: NDArray[np.float64] | None = None) -> None:
        dimension = self.progress.problem.dimension
        points = sampling.uniform(_SMALLEST, dimension, self._rng)
        if start is not None:
            points[0] = start
        self._keep(self.progress.evaluate(points))
        self._fresh = True  # the population's size is still to be decided
        self._archive = np.empty((0, dimension))
        self._memory = np.full((2, _MEMORY_SLOTS, 2), 0.5)
        self._credit = np.ones((2, 2))
        self._axes = np.eye(dimension if dimension <= _MOST_ROTATED else 0)
        self._covariance = self._axes / dimension
        self._since_axes = 0

    def _fill(self, target: int) -> None:
        count = max(target - len(self.population.costs), 1)
        points = sampling.uniform(count, self.progress.problem.dimension, self._rng)
        self._keep(union([self.population, self.progress.evaluate(points)]))
        self._fresh = False

    def _generation(self, target: int, controls: tuple[float, float, float, float, float]) -> None:
        points, costs = self.population
        size, dimension = points.shape
        draws = self._rng.random((size, shade_kernels.DRAWS + dimension))
        trials, settings = shade_kernels.make_trials(
            points, self._archive, self._axes, self._memory, controls, BOUND, draws
        )
        losers = self.progress.evaluate(trials)
        gains = shade_kernels.select(points, costs, *losers)
        shade_kernels.adapt(self._memory, self._credit, settings, gains)
        (beaten,) = gains.nonzero()
        self._successes += len(beaten)
        self._trials += size
        displaced = trials.take(beaten, axis=0)
        self._archive = np.concatenate([displaced, self._archive[: 2 * size]])
        # Growing costs no evaluation: beaten parents stay.
        grown = union([self.population, losers.take(beaten)]) if target > size else self.population
        self._keep(grown, target)
        self._since_axes += size
        if len(self._axes) and self._since_axes >= 100 + 5 * dimension:
            self._renew_axes()

    def _keep(self, candidates: Population, size: int | None = None) -> None:
        self.population = candidates.take(candidates.costs.argsort(kind="stable")[:size])

    def _renew_axes(self) -> None:
        points = self.population.points
        centred = points - points.mean(axis=0)
        scatter = centred.T @ centred
        if (total := scatter.trace()) > 0:
            # A small population cannot span the space, so its predecessors count too.
            rate = min(1.0, len(points) / (10 * len(scatter)))
            self._covariance += rate * (scatter / total - self._covariance)
            self._axes = np.linalg.eigh(self._covariance).eigenvectors.T.copy()
        self._since_axes = 0

    def _converged(self) -> bool:
        """To the last digits, or plainly in a worse basin than one that was found before."""
        least = float(self.population.costs[0])
        behind = least / 2 - self.progress.best_cost / 2
        close = max(self.progress.tolerance(least) / 2, 1e-2 * behind)
        return not self._fresh and (least == np.inf or self._cost_spread() <= close)

    def _cost_spread(self) -> float:
        """Half of what lies between the best cost and the upper quartile."""
        costs = self.population.costs
        return float(costs[3 * len(costs) // 4]) / 2 - float(costs[0]) / 2

    def _rotated_share(self) -> float:
        (plain, plain_trials), (rotated, rotated_trials) = self._credit.tolist()
        return _share((rotated * plain_trials) ** 2, (plain * rotated_trials) ** 2)


def _share(part: float, rest: float) -> float:
    """part / (part + rest), and a half where that has no value."""
    return part / (part + rest) if 0 < part + rest < np.inf else 0.5
