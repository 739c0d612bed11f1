"""Where to evaluate next, and what to recommend, given the wide phase's model."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive.cube import Cube
from tobyqa.rules.adaptive.fitting import Models
from tobyqa.rules.adaptive.kernel import Features

OPTIMISM = 3.0  # standard deviations, in the search for candidates
LAST_OPTIMISM = 1.3
TAPER = 12  # the last trials, over which optimism falls
CAUTION = 0.45  # standard deviations held against a recommendation
REPEAT_DISCOUNT = 0.05  # a repeat must be twenty times as useful as the best new point
LEADERS = 5  # the best trials, about which candidates are drawn
NUDGE = 0.04  # a point this near a leader measures drift as a repeat would, and some shape too
SCATTERED, SEARCHED = 12, 8  # places on the shortlist
ELBOW_ROOM = 0.02  # kept clear around a pending point
NODES = np.linspace(-3.75, 3.75, 16)  # evenly spaced, since a minimum has kinks
NODE_WEIGHTS = np.exp(-(NODES**2) / 2)
NODE_WEIGHTS /= NODE_WEIGHTS.sum()


class Outlook:
    """The model as it will be once the `awaited` points are in, if they come out as predicted."""

    def __init__(self, models: Models, awaited: Array) -> None:
        self.models = models
        self.model = model = models.objective
        self.inverse = model.inverse
        self.next_wander, self.next_effects = model.timeline.next_trial()
        self.awaited: Features | None = None
        if len(awaited):
            self._await(awaited)
        count = len(self.next_wander)
        self.precision = self.inverse[:count, :count]
        self.penalty = np.ptp(model.warp.values) or 1.0
        ranking = np.argsort(model.fitted.round(9), kind="stable")
        self.best = ranking[0]
        self.leaders = np.flatnonzero(models.sound)[ranking[:LEADERS]]  # among all trials
        self.best_cross = self._predict(model.points.offsets[[self.best]] + 0.5)[1][0]

    def bound(self, points: Array, deviations: float) -> Array:
        """Mean plus so many standard deviations of f(point) − f(best trial), up to a constant."""
        found, cross, mean, _ = self._predict(points)
        change = cross - self.best_cross
        prior = self.model.kernel.variance(found) - 2 * cross[:, self.best]
        variance = prior + self.best_cross[self.best] - (change @ self.precision * change).sum(1)
        return mean + deviations * np.sqrt(np.maximum(variance, 1e-10))

    def knowledge_gradient(self, points: Array) -> Array:
        """For each point, how far evaluating it next is expected to lower the least of the means.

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
        variance = prior.diagonal() + model.wander + model.noise - (observed.T * solved).sum(0)
        response = (prior - shape @ solved) / np.sqrt(np.maximum(variance, model.noise))
        least = (mean[:, None, None] + response[:, :, None] * NODES).min(axis=0) @ NODE_WEIGHTS
        return np.asarray((mean.min() - least) * (1 - risk))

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


def next_point(
    outlook: Outlook,
    cube: Cube,
    tried: Array,
    pending: Array,
    remaining: int,
    rng: np.random.Generator,
) -> Array:
    """Of a shortlist found by an optimistic search, the point that teaches most.

    `remaining` counts the trials after this one.
    """
    optimism = LAST_OPTIMISM + (OPTIMISM - LAST_OPTIMISM) * min(max(remaining, 0) / TAPER, 1)
    leaders = tried[outlook.leaders]
    best = leaders[0]
    scattered, searched = cube.search(lambda rows: outlook.bound(rows, -optimism), leaders, 2, rng)
    between = cube.snap(best + (searched[0] - best) * np.array([[0.75], [0.5], [0.25], [-0.3]]))
    nudged = cube.snap(leaders + NUDGE * rng.standard_normal(leaders.shape))
    shortlist = np.vstack(
        [searched[: 48 : 48 // SEARCHED], scattered[:SCATTERED], between, nudged, best]
    )
    waiting = cube.among(shortlist, pending, margin=ELBOW_ROOM)
    repeated = cube.among(shortlist, tried)
    if (waiting | repeated).all():
        shortlist = np.vstack([cube.far_point(np.vstack([tried, pending]), rng), shortlist])
        waiting, repeated = cube.among(shortlist, pending), cube.among(shortlist, tried)
    # The floor makes gains that are only rounding tie, and a tie goes to the most promising point.
    worth = np.maximum(outlook.knowledge_gradient(shortlist).round(10), 1e-8)
    chosen: Array = shortlist[(worth * np.where(repeated, REPEAT_DISCOUNT, 1) * ~waiting).argmax()]
    return chosen


def recommendation(outlook: Outlook, cube: Cube, tried: Array) -> Array:
    """The best trial, moved as far as the model is fairly sure that moving helps."""
    leaders = tried[outlook.leaders]
    found: Array = leaders[0]
    # Once a trial has failed or diverged, so may a point that was never tried, however close by.
    if outlook.models.failure is None and not outlook.model.warp.capped.any():
        rng = np.random.default_rng(0)  # drawing from the rules' own would change later trials
        found = cube.search(lambda rows: outlook.bound(rows, CAUTION), leaders, 4, rng)[1][0]
    return found
