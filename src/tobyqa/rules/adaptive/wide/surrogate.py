"""The wide phase's model of one output, with its weights set by restricted likelihood.

The values enter only after a drift estimate is taken off, and adding βt to them adds βt to that
estimate. So the warp, the weights and every prediction are blind to affine drift.
"""

from dataclasses import dataclass

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Mask
from tobyqa.rules.adaptive.repeats import Repeats, most_variance
from tobyqa.rules.adaptive.wide.cube import Cube
from tobyqa.rules.adaptive.wide.events import absorb
from tobyqa.rules.adaptive.wide.kernel import TERMS, Features, Kernel, features
from tobyqa.rules.adaptive.wide.timeline import Drift, Timeline
from tobyqa.rules.adaptive.wide.warp import Warp
from tobyqa.saddle import SaddleSystem


@dataclass(frozen=True)
class Data:
    points: Features
    timeline: Timeline
    values: Array
    weights: Array  # how many evaluations each value is the mean of
    errors: Array  # known standard errors, beside the noise
    twins: Mask  # per pair of values, whether they are of one point
    doubtful: Mask  # whether a value that is surprisingly low should be taken for an outlier
    repeats: Repeats


@dataclass(frozen=True)
class Hyperparameters:
    """What one fit hands on to the next."""

    log_weights: Array  # the relevances, then the variances
    knee: float
    drift: Drift


class Prior:
    """`bowl` is how much worse than the middle of the cube its edges are expected to be."""

    def __init__(self, cube: Cube, bowl: float) -> None:
        self.is_ordered = ~cube.is_option
        shares = np.where(cube.is_option, c.OPTION_SHARE, 1.0) / cube.usually_active
        relevances = [(c.RELEVANCE_PRIOR[0] * share, c.RELEVANCE_PRIOR[1]) for share in shares]
        medians, self.log_sds = np.array([*relevances, *c.VARIANCE_PRIORS.values()]).T
        self.log_medians, self.bowl = np.log(medians), bowl

    def first_guess(self, drift: Drift) -> Hyperparameters:
        return Hyperparameters(self.log_medians, c.USUAL_KNEE, drift)


class Surrogate:
    """The posterior under one guess. Predictions are for the present, on the warped scale."""

    def __init__(self, data: Data, prior: Prior, guess: Hyperparameters) -> None:
        self.data, self.prior, self.guess = data, prior, guess
        points, timeline, values = data.points, data.timeline, data.values
        count, size = points.offsets.shape

        departures = guess.drift.departure(timeline.times)
        line = guess.drift.slope * timeline.times
        rounding = 1e-14 * (np.abs(values).min() + np.abs(line).max())
        # Were drift to explain all, the warp would magnify what is left of it without end.
        rounding += 1e-7 * np.abs(departures).max()
        self.warp = Warp(values - line - departures, guess.knee, rounding)

        weights = self._within_scatter(np.exp(guess.log_weights))
        self.log_weights = np.log(weights)
        self.kernel = Kernel(weights[:size], weights[size : size + TERMS], prior.is_ordered)
        self.wander, self.noise, reshaping = weights[size + TERMS :]
        bowl = prior.bowl * self.kernel.bowl(points)
        # The departures are put back, to be estimated afresh.
        self._shift = self.warp.gain * departures - bowl
        residuals = self.warp.values + self._shift

        shapes = self.kernel.terms(points)
        self.shape = np.sum(shapes, axis=0)
        self._terms = np.array(
            [
                *shapes,
                self.wander * timeline.wander,
                np.diag(self.noise / data.weights),
                reshaping * self._reshaping(),
            ]
        )
        covariance = self._terms.sum(axis=0)
        covariance.flat[:: count + 1] += (
            c.WIDE_JITTER * covariance.diagonal()
            + c.CAPPED_NOISE * self.warp.capped
            + np.minimum(data.errors * self.warp.gains, 1e3) ** 2
        )
        inverse = SaddleSystem(covariance, timeline.effects).inverse()
        shortfalls = ((residuals - residuals[:, None]) * data.twins).max(axis=1)
        self.refuted = shortfalls > c.OUTLIER_SCORE * self.noise**0.5 + 1e-3  # by another visit
        self.events = absorb(inverse, residuals, timeline.jumps, self.refuted | data.doubtful)
        self.inverse = self.events.inverse
        solution = self.inverse[:, :count] @ residuals
        self.multipliers, self.coefficients = solution[:count], solution[count:]
        self.strays = self.events.outliers * self.multipliers
        # A stray bad value does not bend the shape, but its trial must not pass for a good one.
        self.fitted = self.shape @ self.multipliers + bowl + np.maximum(self.strays, 0)

    @property
    def misfit(self) -> float:
        """The variance that no smooth shape explains."""
        return float(self.noise + self.kernel.rough)

    @property
    def noise_at_best(self) -> float:
        """A standard deviation in the output's own units."""
        return float(np.sqrt(self.noise) / self.warp.gains[self.fitted.argmin()])

    def predict(self, points: Array) -> tuple[Features, Array, Array]:
        """The points' features, prior covariances with the data, and means up to a constant."""
        found = features(points)
        cross = self.kernel.between(found, self.data.points)
        return found, cross, cross @ self.multipliers + self.prior.bowl * self.kernel.bowl(found)

    def present(self, points: Array) -> tuple[Array, Array]:
        """Means, to which `level` is to be added once unwarped, and their standard errors."""
        found, columns, means = self._columns(points)
        prior = self.kernel.variance(found) + self.wander
        variances = prior - (columns @ self.inverse * columns).sum(axis=1)
        errors = c.ERROR_FACTOR * np.sqrt(np.maximum(variances, c.WIDE_JITTER * prior))
        return means + self.coefficients[0], errors

    def covariances(self, points: Array, other: Array) -> Array:
        """Of the errors in `present` with that at one other point."""
        (found, columns, _), (its, column, _) = self._columns(points), self._columns(other[None])
        prior = self.kernel.between(found, its)[:, 0] + self.wander
        return np.asarray(c.ERROR_FACTOR**2 * (prior - columns @ (self.inverse @ column[0])))

    def level(self, time: float) -> float:
        """The drift at a time from the latest row's on."""
        now, drift = self.data.timeline.now, self.drift()
        return float(self.guess.drift.slope * now + drift.at(np.array(time)) - drift.slope * now)

    def drift(self) -> Drift:
        """The guessed drift, corrected by what this fit sees."""
        timeline, gain, jumps = self.data.timeline, self.warp.gain, self.events.jumps
        slope = self.guess.drift.slope
        if not timeline.span:
            return Drift(slope, timeline.times[:1], np.zeros(1))
        slope += self.coefficients[1] / gain / timeline.span
        departures = self.wander * (timeline.wander @ self.multipliers)
        departures = (departures + jumps @ (self.multipliers @ jumps)) / gain
        return Drift(float(slope), timeline.times[timeline.order], departures[timeline.order])

    def slope_error(self) -> float:
        span = self.data.timeline.span
        if not span:
            return self.data.repeats.slope_error
        return float(c.ERROR_FACTOR * np.sqrt(abs(self.inverse[-1, -1])) / self.warp.gain / span)

    def improved(self) -> "Surrogate":
        """After one Newton step on the log weights, with the average-information matrix."""
        count, columns = self.data.timeline.effects.shape
        precision, multipliers, prior = self.inverse[:count, :count], self.multipliers, self.prior
        products, traces = self.kernel.sensitivities(self.data.points, multipliers, precision)
        products = np.hstack([products, (self._terms @ multipliers).T])
        traces = np.concatenate([traces, self._terms.reshape(-1, count**2) @ precision.ravel()])
        score = (multipliers @ products - traces) / 2
        information = products.T @ precision @ products / 2
        departure = self.log_weights - prior.log_medians
        pull = 1 / (prior.log_sds**2 + c.TAILS * departure**2)
        # The extra diagonal keeps the step short where the data are far from what was expected.
        information.flat[:: len(score) + 1] += np.abs(score) / 2 + pull
        score -= departure * pull
        step = np.linalg.solve(information, score).clip(-c.LONGEST_STEP, c.LONGEST_STEP)
        knee = self.warp.likely_knee(precision, self._shift, count - columns)
        log_weights = prior.log_medians + (departure + step).clip(-c.FARTHEST, c.FARTHEST)
        return Surrogate(self.data, prior, Hyperparameters(log_weights, knee, self.drift()))

    def _columns(self, points: Array) -> tuple[Features, Array, Array]:
        """As `predict`, with the present level's part in the covariances."""
        found, cross, means = self.predict(points)
        wander, effects = self.data.timeline.ahead(0)
        columns = np.hstack([cross + self.wander * wander, np.tile(effects, (len(points), 1))])
        return found, columns, means

    def _within_scatter(self, weights: Array) -> Array:
        """Single values cannot tell noise from fine detail, so repeats share them out."""
        repeats, unit = self.data.repeats, self.warp.unit * self.warp.spread
        most = most_variance(repeats.scatter, repeats.freedom, unit)
        wander, noise, reshaping = np.minimum(
            weights[-3:], most * np.array(c.SCATTER_LIMITS) + c.WIDE_JITTER
        )
        quick = repeats.noise(self.guess.drift.slope), len(repeats.quick)
        for deviation, freedom in (repeats.scatter, repeats.freedom), quick:
            seen = min(deviation / unit, 1e50) ** 2
            if freedom > 1 and noise > seen * max(10 ** (3 / freedom), c.STRIKING):
                noise = 2 * seen + c.WIDE_JITTER  # Newton's steps would not find this optimum
        misfit = weights[-4] + weights[-2]
        if freedom >= c.REPEATS_KEPT:
            noise = max(noise, min(seen / 2, 0.999 * misfit))
        weights[-4:] = max(misfit - noise, c.WIDE_JITTER), wander, noise, reshaping
        return weights

    def _reshaping(self) -> Array:
        """The covariance of a change of shape that grows with a trial's age.

        It is zero at present, so predictions need no such term. It is zero on average over the
        good trials, so the slope in time is the drift that they see.
        """
        weights = np.exp(-3 * self.warp.values)
        weights /= weights.sum()
        shared = self.shape @ weights
        relative = self.shape - shared - shared[:, None] + shared @ weights
        timeline = self.data.timeline
        staleness = timeline.ages / max(timeline.total, c.SHORT_RUN)
        return np.asarray(relative * staleness * staleness[:, None])


def fit_surrogate(data: Data, prior: Prior, guess: Hyperparameters, updates: int) -> Surrogate:
    model = Surrogate(data, prior, guess)
    for _ in range(updates):
        model = model.improved()
    return model
