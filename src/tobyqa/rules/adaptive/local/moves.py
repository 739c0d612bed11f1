"""Where one fit says to go, and where it says to look."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.local import terms as term
from tobyqa.rules.adaptive.local.model import Fit
from tobyqa.rules.adaptive.local.terms import lengths
from tobyqa.rules.base import Domain
from tobyqa.rules.probes import first_change

Filter = Callable[[Array], Array]  # rows → those that may be evaluated


@dataclass(frozen=True, eq=False)
class Move:
    """A point with the mean and the variance of its value less the centre's."""

    point: Array
    length: float
    mean: float
    variance: float


def best_of(fit: Fit, points: Array) -> Move:
    """Judged cautiously, so that the model's own doubt limits the length of a step."""
    means, variances = fit.change(points)
    best = int(np.nan_to_num(means + c.STEP_CAUTION * np.sqrt(variances), nan=np.inf).argmin())
    length = float(lengths(fit.offsets(points[best, None]))[0])
    return Move(points[best], length, float(means[best]), float(variances[best]))


class Curvature:
    """The fit's gradient and curvature, along the directions that no bound blocks."""

    def __init__(self, fit: Fit, domain: Domain, reach: float) -> None:
        self.fit, self.domain, self.reach = fit, domain, reach
        hessian, free = fit.hessian(), self._free_coordinates()
        if free.all() or not free.any():
            self.eigenvalues, self.directions = np.linalg.eigh(hessian)
        else:
            basis = np.linalg.qr(fit.shape.metric[free].T)[0]
            self.eigenvalues, vectors = np.linalg.eigh(basis.T @ hessian @ basis)
            self.directions = basis @ vectors
        self.slopes = fit.gradient @ self.directions
        # Over the reach, higher terms and noise blur any curvature that is smaller than this.
        w, square = fit.shape.weights, reach * reach
        blur = w[term.CUBE] * square + (w[term.FOURTH] + w[term.REMAINDER]) * square**2
        blur += fit.noise / square**2 / len(free)
        self._blur = np.sqrt(blur)
        self.curvatures = np.abs(self.eigenvalues) + self._blur

    def better_metric(self) -> Array:
        along_axes = np.abs(self.fit.axis_curvatures(self.reach)) + self._blur
        return self.fit.shape.stretched(self.directions, self.curvatures, along_axes)

    def best_move(self, stride: float, limit: float, others: Array, allowed: Filter) -> Move:
        """The best of staying put, `others`, and steps about `stride` and at most `limit` long."""
        fit = self.fit
        steps = self._steps(stride) @ self.directions.T @ fit.shape.inverse_metric
        found = allowed(self.domain.snap(fit.centre + steps))
        found = found[lengths(fit.offsets(found)) <= limit]
        return best_of(fit, np.concatenate([fit.centre[None], others, found]))

    def stakes(self, length: float) -> Array:
        """A matrix A such that an error e in the gradient costs about ½‖eA‖² in value."""
        slope = np.sqrt(np.mean(self.slopes**2))
        return self.directions / np.sqrt(self.curvatures + slope / max(self.reach, length))

    def loss(self, stakes: Array) -> float:
        """The expected cost of not knowing the gradient."""
        return 0.5 * float(np.sum(stakes * (self.fit.gradient_covariance @ stakes)))

    def probes(
        self, about: Array, stakes: Array, allowed: Filter, rng: np.random.Generator
    ) -> Array:
        """A few points that together lower `loss` the most.

        Noise pushes them apart and the higher terms pull them in, so no radius need be set.
        """
        points = allowed(self._candidates(about, stakes, rng))
        covariance, with_slope, noise = self.fit.next_covariances(points)
        with_slope = with_slope @ stakes
        chosen: list[int] = []
        for _ in range(min(len(points), int(1 + c.BATCH * np.sqrt(len(about))))):
            variances = np.maximum(covariance.diagonal(), noise)
            gains = np.einsum("ij,ij->i", with_slope, with_slope) / variances
            gains[chosen] = -1.0
            chosen.append(best := int(gains.argmax()))
            told = covariance[best, :, None] / variances[best]
            with_slope = with_slope - told * with_slope[best]
            covariance = covariance - told * covariance[best]
        return points[chosen]

    def _free_coordinates(self) -> NDArray[np.bool_]:
        """All but those on a bound that the slope, beyond its own error, presses against."""
        fit, metric = self.fit, self.fit.shape.metric
        margin = 1e-6 * self.reach / lengths(metric)  # rounding takes steps a hair off a bound
        side = 1.0 * (fit.centre <= self.domain.lower + margin)
        side -= fit.centre >= self.domain.upper - margin
        if not side.any():
            return side == 0
        variances = np.einsum("ij,ij->i", metric @ fit.gradient_covariance, metric)
        free: NDArray[np.bool_] = side * (metric @ fit.gradient) <= np.sqrt(np.abs(variances))
        return free

    def _steps(self, stride: float) -> Array:
        """Along `directions`: damped Newton steps, steepest descent, and negative curvature."""
        slopes, eigenvalues, radii = self.slopes, self.eigenvalues, stride * c.STRIDES[:, None]
        steepness = np.sqrt(slopes @ slopes) + 1e-300
        steps = []
        saddle = eigenvalues[0] < 0
        for bends in (np.abs(eigenvalues), np.maximum(eigenvalues, 0))[: 1 + saddle]:
            damping = (np.abs(slopes) / radii - bends).max(axis=1, keepdims=True)
            newton = -slopes / (bends + np.maximum(damping, 1e-12 * steepness / stride))
            steps.append(newton * np.minimum(1, radii / (lengths(newton)[:, None] + 1e-300)))
        steps += [steps[0][-1] * c.NEWTON_MULTIPLES, -slopes / steepness * radii[::2]]
        if saddle:
            steps.append(-np.copysign(radii[::2], slopes[0]) * np.eye(1, len(slopes)))
        return np.concatenate(steps)

    def _candidates(self, about: Array, stakes: Array, rng: np.random.Generator) -> Array:
        """Half lean to where the gradient is in doubt, a quarter follow axes, the rest are free."""
        fit, n, quarter = self.fit, len(about), c.CANDIDATES // 4
        moves = rng.standard_normal((c.CANDIDATES, n))
        doubt = fit.gradient_covariance @ stakes
        moves[: 2 * quarter] = moves[: 2 * quarter, : doubt.shape[1]] @ doubt.T
        axes = fit.shape.metric[rng.integers(n, size=quarter)]
        moves[-quarter:] = axes * np.sign(moves[-quarter:, :1])
        wanted = self.reach * np.exp(rng.uniform(-1, 1, c.CANDIDATES))
        moves *= (wanted / (lengths(moves) + 1e-300))[:, None]
        # Some go further where the objective is flat, as the metric learns that only slowly.
        logs = np.log(lengths(stakes.T))
        some = moves[:-quarter:2]
        some += (some @ self.directions * np.expm1(logs - logs.mean())) @ self.directions.T
        return first_change(self.domain, about, moves @ fit.shape.inverse_metric)
