"""The local phase's posterior, and one step of learning the weights of its terms.

The weights follow the restricted likelihood, which sees only what the fixed effects [1, θ] cannot
explain. So affine drift changes neither them nor the spatial fit. The slope is a term of K with a
generous weight, not a fixed effect, so points that span only a subspace need no special care.
"""

from dataclasses import replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.local import terms as term
from tobyqa.rules.adaptive.local.levels import Sample
from tobyqa.rules.adaptive.local.terms import Shape
from tobyqa.saddle import SaddleSystem


class Fit:
    """The model about one centre, in units of `shape.unit`. Raises LinAlgError if not finite."""

    def __init__(self, sample: Sample, centre: Array, shape: Shape) -> None:
        self.sample, self.centre, self.shape = sample, centre, shape
        w, ages, m = shape.weights, sample.ages, len(sample.ages)
        self._u = self.offsets(sample.points)
        self._terms, self._gaps = term.full_terms(self._u, ages, shape.period)
        self._features = shape.features(self._u)
        self._weighted = self._features * shape.feature_weights
        self._misses = self._features[:, 0] ** np.array([[4], [2]])
        # Heights that plain noise explains do not count, or it would be trusted only when low.
        heights = np.maximum(sample.heights / shape.unit - 3 * np.sqrt(w[term.NOISE]), 0.0)
        self._noises = np.array([heights**2, sample.inflation])
        self._same = (sample.sites == sample.sites[:, None]).astype(float)

        kernel = (w[: term.BOWL] @ self._terms.reshape(term.BOWL, -1)).reshape(m, m)
        kernel += self._weighted @ self._features.T
        kernel += self._same * (w[term.REMAINDER : term.HEIGHT] @ self._misses)
        # A point at the centre has no prior variance, so it borrows its jitter from its neighbours.
        floor = c.LOCAL_JITTER * np.partition(kernel.diagonal(), m // 4)[m // 4] + 1e-200
        floor += (sample.rounding / shape.unit) ** 2
        kernel.flat[:: m + 1] += (
            w[term.HEIGHT :] @ self._noises + c.LOCAL_JITTER * kernel.diagonal() + floor
        )
        self.white = float(w[term.NOISE] + floor)
        self.noise = self.white + float(w[term.WALK])  # variance that a tick brings

        self._timed = int(ages.any())
        self._system = SaddleSystem(kernel, np.column_stack([np.ones(m), -ages][: 1 + self._timed]))
        self._multipliers, self._effects = self._system.solve(sample.values / shape.unit)
        if not np.isfinite(self._multipliers).all():
            raise np.linalg.LinAlgError("the fitted model is not finite")
        self.drift = float(self._effects[1:].sum())  # per tick, beyond the sample's own

        slope = self._columns(w[term.SLOPE] * self._u)
        self._slope_weights = self._system.solve_columns(slope)
        self.gradient: Array = self._multipliers @ slope[:m]
        prior = w[term.SLOPE] * np.eye(len(centre))
        self.gradient_covariance: Array = prior - slope.T @ self._slope_weights

    def offsets(self, points: Array) -> Array:
        return (points - self.centre) @ self.shape.metric

    def likely_inflation(self) -> Array:
        """Student's t by reweighting: an outlier gets the noise that puts it two deviations out."""
        sample = self.sample
        squares = self.shape.weights[term.NOISE] * (sample.inflation * self._multipliers) ** 2
        return np.where(squares > c.OUTLIER_SCORE**2, squares / 4, 1.0)

    def hessian(self) -> Array:
        n, axes = len(self.centre), self.shape.axes
        coefficients = self._multipliers @ self._weighted
        half = self.shape.weights[term.SQUARE] * (self._u.T * self._multipliers) @ self._u
        half += (axes * coefficients[n + 2 : 2 * n + 2]) @ axes.T + coefficients[0] * np.eye(n)
        hessian: Array = 2 * half
        return hessian

    def axis_curvatures(self, reach: float) -> Array:
        """Second differences over `reach` along the user's axes, so higher terms count too."""
        metric = self.shape.metric
        z = reach * metric / term.lengths(metric)[:, None]
        ahead, behind = (self._multipliers @ self._prior(np.concatenate([z, -z]))[0]).reshape(2, -1)
        curvatures: Array = (ahead + behind) / reach**2
        return curvatures

    def centre_values(self) -> Array:
        """What the centre would have shown at each point's time, noise aside."""
        wander = self.shape.weights[term.WALK : term.BOWL] @ (
            self._terms[term.WALK :] @ self._multipliers
        )
        values: Array = self._effects[0] - self.drift * self.sample.ages + wander
        return values

    def drift_error(self) -> float:
        if not self._timed:
            return np.inf
        last = self._columns(np.zeros((len(self._u), 1)))
        last[-1] = 1.0
        return float(np.sqrt(abs(self._system.solve_columns(last)[-1, 0])))

    def change(self, points: Array) -> tuple[Array, Array]:
        """The mean and the variance of f(point) − f(centre), now."""
        z = self.offsets(points)
        cross, _, prior = self._prior(z)
        columns = self._columns(cross)
        known = np.einsum("ij,ij->j", columns, self._system.solve_columns(columns))
        return self._multipliers @ cross, np.maximum(prior - known, c.LOCAL_JITTER * prior)

    def forecast(self) -> tuple[float, float]:
        """The mean and the variance of an evaluation of the centre, one tick from now."""
        columns = self._next_columns(np.zeros((len(self._u), 1)))
        mean = np.append(self._multipliers, self._effects) @ columns[:, 0]
        known = columns[:, 0] @ self._system.solve_columns(columns)[:, 0]
        return float(mean), max(self.shape.weights[term.WAVE] - known, 0.0) + self.noise

    def next_covariances(self, points: Array) -> tuple[Array, Array, Array]:
        """For evaluations a tick from now: their covariance, that with g, and their own noise."""
        shape, w, z = self.shape, self.shape.weights, self.offsets(points)
        cross, features, own = self._prior(z)
        prior = shape.series(z @ z.T) + (features * shape.feature_weights) @ features.T
        np.fill_diagonal(prior, own)
        columns = self._next_columns(cross)
        covariance = prior + w[term.WAVE] - columns.T @ self._system.solve_columns(columns)
        noise = (
            self.noise + w[term.HEIGHT] * (self._multipliers @ cross) ** 2 + c.LOCAL_JITTER * own
        )
        np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), 0.0) + noise)
        return covariance, w[term.SLOPE] * z - columns.T @ self._slope_weights, noise

    def learn(self, stakes: Array) -> tuple[Shape, Array, Array]:
        """A likelier shape; how many points each term explains; and how much dropping each point
        would add to the variance of g·stakes.
        """
        shape, m, multipliers = self.shape, len(self._u), self._multipliers
        p = np.ascontiguousarray(self._system.inverse()[:m, :m].T)
        starts = np.cumsum([0, *shape.feature_counts[:-1]])
        features = self._features
        # At the likeliest weights, λᵀK_jλ = tr(PK_j) for every term j.
        seen = shape.weights * np.concatenate(
            [
                (self._terms.reshape(-1, m) @ multipliers).reshape(-1, m) @ multipliers,
                np.add.reduceat((multipliers @ features) ** 2, starts),
                self._misses @ (multipliers * (self._same @ multipliers)),
                self._noises @ multipliers**2,
            ]
        )
        shares = shape.weights * np.concatenate(
            [
                self._terms.reshape(term.BOWL, -1) @ p.ravel(),
                np.add.reduceat(np.einsum("ij,ij->j", features, p @ features), starts),
                self._misses @ np.einsum("ij,ij->i", p, self._same),
                self._noises @ p.diagonal(),
            ]
        )
        seen[term.SLOPE] *= c.SLOPE_GENEROSITY
        ratios = (np.maximum(seen, 0) + c.INERTIA) / (np.maximum(shares, 0) + c.INERTIA)
        weights = shape.weights * np.clip(ratios**c.LEARNING_POWER, 0.2, 5.0)
        weights[term.HEIGHT] = min(weights[term.HEIGHT], c.MOST_HEIGHT_WEIGHT)

        longer = self._terms[term.WAVE] * self._gaps  # the waves' derivative by log(period)
        pull = multipliers @ longer @ multipliers - longer.ravel() @ p.ravel()
        pull *= 0.03 * shape.weights[term.WAVE] / (abs(shares[term.WAVE]) + 2)
        period = float(np.clip(shape.period * np.exp(np.clip(pull, -0.1, 0.1)), *c.PERIODS))
        if not np.isfinite(weights.sum() + period):
            raise np.linalg.LinAlgError("the learned weights are not finite")
        worth = term.lengths(self._slope_weights[:m] @ stakes) ** 2 / np.abs(p.diagonal())
        return replace(shape, weights=weights, period=period), shares, worth

    def _prior(self, z: Array) -> tuple[Array, Array, Array]:
        """f(z) − f(centre): its covariance with the sample, its features, and its variance."""
        shape, w = self.shape, self.shape.weights
        features = shape.features(z)
        square = features[:, 0]
        own = shape.series(square) + (features * features) @ shape.feature_weights
        missed = w[term.REMAINDER] * square**4 + w[term.ROUGH] * square**2
        s = self._u @ z.T
        cross = shape.series(s) + self._weighted @ features.T
        # At a point of the sample, what the series misses has been seen.
        cross += (self._features[:, :1] + square - 2 * s <= 1e-14 * square) * missed
        return cross, features, own + missed

    def _columns(self, cross: Array, effects: float = 0.0) -> Array:
        rows = np.full((1 + self._timed, cross.shape[1]), effects)
        return np.concatenate([cross, rows])

    def _next_columns(self, cross: Array) -> Array:
        gaps = ((self.sample.ages + self._timed) / self.shape.period) ** 2
        waves = self.shape.weights[term.WAVE] * np.exp(-0.5 * np.minimum(gaps, 80.0))
        return self._columns(cross + waves[:, None], effects=1.0)
