"""A plain Gaussian process over space and time, as a yardstick for following a moving optimum."""

from itertools import product

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.spatial.distance import cdist

from optverify.methods.base import Method
from tobyqa.arrays import Array

INITIAL, REFIT_EVERY, MEMORY = 10, 5, 200
# Lengths in space and in trials, the share of the shape that lasts, and the noise's variance.
GRID = list(product((0.25, 0.5, 1.0, 2.0), (10, 30, 100), (0.1, 0.7), (0.002, 0.02)))
Weights = tuple[float, ...]


class SpaceTimeProcess(Method):
    """Matérn-5/2 in space times a constant plus Matérn-3/2 in time, and a process for the level.

    It picks the least mean less one standard deviation.
    """

    def __init__(self, start: Array, budget: int, seed: int) -> None:
        super().__init__(start, budget, seed)
        self.weights: Weights = GRID[0]

    def ask(self, time: float) -> Array:
        return self.random_point() if len(self.points) < INITIAL else self._least_bound()

    def tell(self, point: Array, time: float, loss: float) -> None:
        super().tell(point, time, loss)
        if len(self.points) >= INITIAL and len(self.points) % REFIT_EVERY == 0:
            self.weights = min(GRID, key=lambda weights: self._fit(weights)[0])

    def recommend(self) -> Array:
        if len(self.points) < INITIAL:
            return super().recommend()
        cross = self._covariance(np.array(self.points), np.zeros(1), self.weights)
        return self.best_by(cross @ self._fit(self.weights)[2])

    def _covariance(self, points: Array, ages: Array, weights: Weights) -> Array:
        known = np.array(self.points[-MEMORY:])
        length, memory, lasting, _ = weights
        far = 5**0.5 * cdist(points, known) / length
        lag = 3**0.5 * np.abs(ages[:, None] - np.arange(len(known), 0, -1)) / memory
        in_time = (1 + lag) * np.exp(-lag)
        in_space = (1 + far + far**2 / 3) * np.exp(-far)
        return np.asarray(in_space * (lasting + (1 - lasting) * in_time) + 0.3 * in_time + 1)

    def _fit(self, weights: Weights) -> tuple[float, Array, Array, float]:
        """The negative log likelihood, the factor, the multipliers and the scale."""
        values = self.finite_losses()[-MEMORY:]
        values, count = values - values.mean(), len(values)
        matrix = self._covariance(
            np.array(self.points[-MEMORY:]), count - np.arange(0.0, count), weights
        )
        factor = cholesky(matrix + weights[-1] * np.eye(count), lower=True)
        multipliers = cho_solve((factor, True), values)
        scale = np.sqrt(values @ multipliers / count) or 1.0
        return count * np.log(scale) + np.log(factor.diagonal()).sum(), factor, multipliers, scale

    def _least_bound(self) -> Array:
        _, factor, multipliers, scale = self._fit(self.weights)
        rng = np.random.default_rng([self.seed, len(self.points)])
        rows = np.vstack([self.points[-20:], rng.random((200, len(self.start)))])
        for step in 0.1, 0.04, 0.015, 0.0:
            cross = self._covariance(rows, np.zeros(1), self.weights)
            variances = 2.3 - (solve_triangular(factor, cross.T, lower=True) ** 2).sum(axis=0)
            bounds = cross @ multipliers - scale * np.sqrt(variances.clip(0))
            best: Array = rows[bounds.argmin()]
            rows = np.vstack([best, best + step * rng.standard_normal((80, len(best)))]).clip(0, 1)
        return best
