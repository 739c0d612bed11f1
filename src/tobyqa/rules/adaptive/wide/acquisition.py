"""What the wide phase's models say a point is worth, and so where to evaluate next."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Indices
from tobyqa.rules.adaptive.wide.cube import Cube
from tobyqa.rules.adaptive.wide.fitting import Models
from tobyqa.rules.adaptive.wide.kernel import Features

NODES = np.linspace(-3.75, 3.75, 16)  # evenly spaced, since a minimum has kinks
NODE_WEIGHTS = np.exp(-(NODES**2) / 2)
NODE_WEIGHTS /= NODE_WEIGHTS.sum()
LOGISTIC = 1.7  # Φ(z) ≈ 1 / (1 + exp(−1.7z)), whose longer tails forgive a model its errors


class Acquisition:
    """The model as it will be once the `awaited` points are in, if they come out as predicted.

    `ranking` has the sound rows from best to worst, by their place among the sound ones.
    """

    def __init__(self, models: Models, ranking: Indices, awaited: Array) -> None:
        self.models = models
        self.model = model = models.objective
        self.inverse = model.inverse
        self.next_wander, self.next_effects = model.data.timeline.ahead(1)
        self.awaited: Features | None = None
        if len(awaited):
            self._await(awaited)
        count = len(self.next_wander)
        self.precision = self.inverse[:count, :count]
        self.penalty = np.ptp(model.warp.values) or 1.0
        self.best = ranking[0]
        self.leaders = models.table.points[models.sound][ranking[: c.LEADERS]]
        _, cross, mean, _ = self._predict(self.leaders[:1])
        self.best_cross, self.best_mean = cross[0], mean[0]

    def contrast(self, points: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of f(point) − f(best trial)."""
        found, cross, mean, _ = self._predict(points)
        change = cross - self.best_cross
        prior = self.model.kernel.variance(found) - 2 * cross[:, self.best]
        variance = prior + self.best_cross[self.best] - (change @ self.precision * change).sum(1)
        return mean - self.best_mean, np.sqrt(np.maximum(variance, 1e-10))

    def bound(self, points: Array, deviations: float) -> Array:
        mean, deviation = self.contrast(points)
        return mean + deviations * deviation

    def log_improvement(self, points: Array) -> Array:
        """The logarithm of the expected improvement on the best trial."""
        mean, deviation = self.contrast(points)
        score = -LOGISTIC * mean / deviation
        softplus = np.logaddexp(0, np.maximum(score, -30))
        return np.asarray(np.log(deviation * softplus / LOGISTIC) + np.minimum(score + 30, 0))

    def log_feasibility(self, points: Array, margin: float) -> Array:
        """The logarithm of the chance of meeting every constraint by `margin` standard errors."""
        scores = LOGISTIC * (self.models.margins(points) - margin)
        return np.asarray(-np.logaddexp(0, -scores).sum(axis=0))

    def knowledge_gradient(self, points: Array, most: int) -> tuple[Array, Indices]:
        """For each point, how far an evaluation is expected to lower the least of the means; and
        how many replicates, up to `most`, it takes to add a fair share to what is known of it.

        The value observed would hold drift too, so a point earns credit for telling drift apart
        from shape, as one near an earlier trial does.
        """
        model = self.model
        found, cross, mean, risk = self._predict(points)
        prior = model.kernel.between(found, found)
        count = cross.shape[1]
        shape = np.zeros((len(points), len(self.inverse)))
        shape[:, :count], shape[:, count] = cross, 1.0
        drift = np.concatenate([model.wander * self.next_wander, [0.0], self.next_effects[1:]])
        observed = shape + drift
        solved = self.inverse @ observed.T
        unknown = np.maximum(prior.diagonal() + model.wander - (observed.T * solved).sum(0), 1e-12)
        replicates = (c.REPLICATE_SHARE * model.noise / unknown).clip(1, most).astype(np.intp)
        response = (prior - shape @ solved) / np.sqrt(unknown + model.noise / replicates)
        least = (mean[:, None, None] + response[:, :, None] * NODES).min(axis=0) @ NODE_WEIGHTS
        return (mean.min() - least) * (1 - risk) / replicates, replicates

    def _await(self, points: Array) -> None:
        """Border the inverse with the points' rows, through their Schur complement."""
        model, added = self.model, len(points)
        self.awaited, cross, _ = model.predict(points)
        count, size = cross.shape[1], len(self.inverse)
        border = np.hstack([cross + model.wander * self.next_wander, [self.next_effects] * added])
        own = model.kernel.between(self.awaited, self.awaited) + model.wander
        solved = self.inverse @ border.T
        variances, directions = np.linalg.eigh(own - border @ solved)
        variances = np.maximum(variances, 1e-9 * own.max()) + model.noise
        update = np.insert(-solved, [count] * added, np.eye(added), axis=0) @ directions
        old = np.r_[:count, count + added : size + added]
        inverse = update / variances @ update.T
        inverse[np.ix_(old, old)] += self.inverse
        self.inverse = inverse
        self.next_wander = np.concatenate([self.next_wander, np.ones(added)])

    def _predict(self, points: Array) -> tuple[Features, Array, Array, Array | float]:
        """As the model's own, with a point's risk of failing counted against its mean."""
        found, cross, mean = self.model.predict(points)
        if self.awaited is not None:
            cross = np.hstack([cross, self.model.kernel.between(found, self.awaited)])
        if self.models.failure is None:
            return found, cross, mean, 0.0
        risk = self.models.risk(points)
        return found, cross, mean + self.penalty * risk, risk


class Chooser:
    """Picks the next point of `cube`, clear of those that are pending."""

    def __init__(
        self, acquisition: Acquisition, cube: Cube, pending: Array, rng: np.random.Generator
    ) -> None:
        self._acquisition, self._cube, self._pending, self._rng = acquisition, cube, pending, rng

    def most_telling(self, remaining: int, most: int) -> tuple[Array, int]:
        """Of a shortlist found by an optimistic search, the point that teaches most, and its
        replicates. `remaining` counts the trials after this one.
        """
        acquisition, cube, rng = self._acquisition, self._cube, self._rng
        share = min(max(remaining, 0) / c.TAPER, 1)
        optimism = c.LAST_OPTIMISM + (c.OPTIMISM - c.LAST_OPTIMISM) * share
        leaders, best = acquisition.leaders, acquisition.leaders[0]
        scattered, searched = cube.search(
            lambda rows: acquisition.bound(rows, -optimism), leaders, 2, rng
        )
        between = best + (searched[0] - best) * np.array([[0.75], [0.5], [0.25], [-0.3]])
        nudged = leaders + c.NUDGE * rng.standard_normal(leaders.shape)
        near = cube.snap(np.vstack([between, nudged]))
        hopeful = [searched[: 48 : 48 // c.SEARCHED], scattered[: c.SCATTERED]]
        # Under noise, slopes are best measured from points too poor to be candidates themselves.
        distant = scattered[c.SCATTERED :: 4][: c.DISTANT]
        shortlist, fitness = self._open(np.vstack([*hopeful, near, best, distant]))
        worth, replicates = acquisition.knowledge_gradient(shortlist, most)
        # The floor makes gains that are only rounding tie, and a tie goes to the most promising.
        chosen = (np.maximum(worth.round(10), 1e-8) * fitness).argmax()
        return shortlist[chosen], int(replicates[chosen])

    def most_promising(self, margin: float, improve: bool) -> Array:
        """By the chance of being feasible, times the expected improvement if `improve`."""
        acquisition = self._acquisition

        def score(rows: Array) -> Array:
            gain = acquisition.log_improvement(rows) if improve else 0.0
            return (-gain - acquisition.log_feasibility(rows, margin)).round(7)

        scattered, searched = self._cube.search(score, acquisition.leaders, 4, self._rng)
        shortlist, fitness = self._open(np.vstack([searched[:60], scattered]))
        chosen: Array = shortlist[fitness.argmax()]
        return chosen

    def _open(self, shortlist: Array) -> tuple[Array, Array]:
        """With a new point added if it has none; and for each 0 if it is pending, 1 if new."""
        cube, pending, tried = self._cube, self._pending, self._acquisition.models.table.points
        waiting = cube.among(shortlist, pending, margin=c.ELBOW_ROOM)
        repeated = cube.among(shortlist, tried)
        if (waiting | repeated).all():
            far = cube.far_point(np.vstack([tried, pending]), self._rng)
            shortlist = np.vstack([far, shortlist])
            waiting, repeated = cube.among(shortlist, pending), cube.among(shortlist, tried)
        return shortlist, np.where(repeated, c.REPEAT_DISCOUNT, 1.0) * ~waiting
