"""The wide phase's model of the objective, with its weights set by restricted likelihood.

The values enter only after a drift estimate is taken off, and adding βt to them adds βt to that
estimate. So the warp, the weights and every prediction are blind to affine drift.
"""

from dataclasses import dataclass

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive.kernel import TERMS, Features, Kernel, features
from tobyqa.rules.adaptive.surprises import absorb
from tobyqa.rules.adaptive.timeline import Drift, Timeline
from tobyqa.rules.adaptive.warp import USUAL_KNEE, Warp
from tobyqa.saddle import SaddleSystem

# Log-normal priors, as (median, log-sd), on variances relative to that of the warped values.
VARIANCE_PRIORS = {
    "smooth": (1.5, 1.5),
    "quadratic": (0.15, 1.5),
    "slope": (0.5, 1.5),
    "curves": (0.13, 1.5),
    "bowl": (0.12, 1.5),
    "wander": (0.025, 2.0),  # drift that is not a line
    "noise": (0.02, 1.5),
    "reshaping": (0.35, 1.7),  # drift that differs from point to point
}
RELEVANCE_PRIOR = (9.0, 1.2)  # the median is shared out among the parameters
BOWL = 0.17  # the prior expects the edges of the box to be a little worse than its middle
SHORT_RUN = 30  # trials over which reshaping reaches its full variance, at the fewest
CAPPED_NOISE = 0.1  # a capped value is only roughly right, however clean the rest are
JITTER = 1e-9
TAILS = 0.18  # softens those priors far from their medians, as Student's t does
LONGEST_STEP = 1.5  # of a log weight, in one update
FARTHEST = 14.0  # of a log weight from its prior median


@dataclass(frozen=True)
class Belief:
    """What one fit hands on to the next."""

    log_weights: Array  # the relevances, then the variances
    knee: float
    drift: Drift


class Prior:
    """`shares` has, per coordinate, the part of the whole relevance that it is expected to have."""

    def __init__(self, shares: Array) -> None:
        relevances = [(RELEVANCE_PRIOR[0] * share, RELEVANCE_PRIOR[1]) for share in shares]
        medians, self.log_sds = np.array([*relevances, *VARIANCE_PRIORS.values()]).T
        self.log_medians = np.log(medians)

    def belief(self, drift: Drift) -> Belief:
        return Belief(self.log_medians, USUAL_KNEE, drift)


class Surrogate:
    """The posterior under one belief. Predictions are for the present, on the warped scale."""

    def __init__(self, points: Features, timeline: Timeline, values: Array, belief: Belief) -> None:
        self.points, self.timeline, self.values, self.belief = points, timeline, values, belief
        count, size = points.offsets.shape
        weights = np.exp(belief.log_weights)
        self.kernel = Kernel(weights[:size], weights[size : size + TERMS])
        self.wander, self.noise, reshaping = weights[size + TERMS :]

        departures = belief.drift.departure(timeline.times)
        line = belief.drift.slope * timeline.times
        rounding = 1e-14 * (np.abs(values).min() + np.abs(line).max())
        # Were drift to explain all, the warp would magnify what is left of it without end.
        rounding += 1e-7 * np.abs(departures).max()
        self.warp = Warp(values - line - departures, belief.knee, rounding)
        # The departures are put back, to be estimated afresh.
        self._shift = self.warp.gain * departures - BOWL * self.kernel.bowl(points)
        residuals = self.warp.values + self._shift

        shapes = self.kernel.terms(points)
        self.shape = np.sum(shapes, axis=0)
        self._terms = np.array(
            [
                *shapes,
                self.wander * timeline.wander,
                self.noise * np.eye(count),
                reshaping * self._reshaping(),
            ]
        )
        covariance = self._terms.sum(axis=0)
        covariance.flat[:: count + 1] += (
            JITTER * covariance.diagonal() + CAPPED_NOISE * self.warp.capped
        )
        inverse = SaddleSystem(covariance, timeline.effects).inverse()
        self.inverse, events, is_jump = absorb(inverse, residuals, timeline.jumps)
        self._jumps = events[:, is_jump]
        spikes = events[:, ~is_jump]
        solution = self.inverse[:, :count] @ residuals
        self.multipliers, self.coefficients = solution[:count], solution[count:]
        self.fitted = self.shape @ self.multipliers + BOWL * self.kernel.bowl(points)
        # A stray bad value does not bend the shape, but its trial must not pass for a good one.
        self.fitted += spikes @ (self.multipliers @ spikes)

    def predict(self, points: Array) -> tuple[Features, Array, Array]:
        """The points' features, prior covariances with the data, and means up to a constant."""
        found = features(points)
        cross = self.kernel.between(found, self.points)
        return found, cross, cross @ self.multipliers + BOWL * self.kernel.bowl(found)

    def drift(self) -> Drift:
        """The belief's drift, corrected by what this fit sees."""
        timeline, gain = self.timeline, self.warp.gain
        slope = self.belief.drift.slope
        if timeline.span:
            slope += self.coefficients[1] / gain / timeline.span
        departures = self.wander * (timeline.wander @ self.multipliers)
        departures = (departures + self._jumps @ (self.multipliers @ self._jumps)) / gain
        return Drift(float(slope), timeline.times[timeline.order], departures[timeline.order])

    def slope_error(self) -> float:
        if not self.timeline.span:
            return np.inf
        return float(np.sqrt(abs(self.inverse[-1, -1])) / self.warp.gain / self.timeline.span)

    def value_now(self, point: Array) -> float:
        """In the objective's own units."""
        mean = self.predict(point[None])[2][0] + self.coefficients[0]
        now = self.timeline.now
        level = self.belief.drift.slope * now + self.drift().departure(now)
        return self.warp.undo(min(mean, self.warp.values.max())) + float(level)

    def _reshaping(self) -> Array:
        """The covariance of a change of shape that grows with a trial's age.

        It is zero at present, so predictions need no such term. It is zero on average over the
        good trials, so the slope in time is the drift that they see.
        """
        weights = np.exp(-3 * self.warp.values)
        weights /= weights.sum()
        shared = self.shape @ weights
        relative = self.shape - shared - shared[:, None] + shared @ weights
        staleness = self.timeline.ages / max(len(weights), SHORT_RUN)
        return np.asarray(relative * staleness * staleness[:, None])

    def improved(self, prior: Prior) -> "Surrogate":
        """After one Newton step on the log weights, with the average-information matrix."""
        count, columns = self.timeline.effects.shape
        precision, multipliers = self.inverse[:count, :count], self.multipliers
        products, traces = self.kernel.sensitivities(self.points, multipliers, precision)
        products = np.hstack([products, (self._terms @ multipliers).T])
        traces = np.concatenate([traces, self._terms.reshape(-1, count**2) @ precision.ravel()])
        score = (multipliers @ products - traces) / 2
        information = products.T @ precision @ products / 2
        departure = self.belief.log_weights - prior.log_medians
        pull = 1 / (prior.log_sds**2 + TAILS * departure**2)
        # The extra diagonal keeps the step short where the data are far from what was expected.
        information.flat[:: len(score) + 1] += np.abs(score) / 2 + pull
        score -= departure * pull
        step = np.linalg.solve(information, score).clip(-LONGEST_STEP, LONGEST_STEP)
        knee = self.warp.likely_knee(precision, self._shift, count - columns)
        log_weights = prior.log_medians + (departure + step).clip(-FARTHEST, FARTHEST)
        belief = Belief(log_weights, knee, self.drift())
        return Surrogate(self.points, self.timeline, self.values, belief)


def fit_surrogate(
    points: Array, times: Array, values: Array, prior: Prior, belief: Belief, updates: int
) -> Surrogate:
    model = Surrogate(features(points), Timeline(times), values, belief)
    for _ in range(updates):
        model = model.improved(prior)
    return model
