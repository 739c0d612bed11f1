"""The wide phase: a few costly trials anywhere in a box."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tobyqa.arrays import Array
from tobyqa.outliers import credible
from tobyqa.rules.adaptive.acquisition import Outlook, next_point, recommendation
from tobyqa.rules.adaptive.cube import Cube
from tobyqa.rules.adaptive.kernel import features
from tobyqa.rules.adaptive.surrogate import Belief, Prior, Surrogate
from tobyqa.rules.adaptive.timeline import Timeline, floor_drift, looseness
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal, Rules
from tobyqa.rules.history import History

DESIGN_SHARE = 0.75  # spread-out trials per parameter, beside the start and the centre
FEWEST_VALUES = 3  # a line in time meets two
HUGE_GAP = 100.0
MOST_UPDATES = 8
UPDATES = 1


@dataclass(frozen=True)
class Fit:
    observations: int
    sound: NDArray[np.bool_]  # neither failed nor huge
    objective: Surrogate
    failure: Surrogate | None

    def risk(self, points: Array) -> Array:
        assert self.failure is not None
        warped = self.failure.predict(points)[2] + self.failure.coefficients[0]
        share = warped / (self.failure.warp.values.max() or 1.0)
        return np.asarray(((share - RISK_FROM) / RISK_WIDTH).clip(0, 1))


RISK_FROM, RISK_WIDTH = 0.25, 0.5


class Wide(Rules):
    def __init__(self, domain: Domain, rng: np.random.Generator) -> None:
        super().__init__(domain, rng)
        self.cube = cube = Cube(domain)
        self.history = History(cube.size)
        # Two options differ by one in each of two coordinates, which would make them far apart.
        self.prior = Prior(np.where(cube.is_option, 0.25, 1.0) / cube.parameters)
        spread_out = max(round(DESIGN_SHARE * cube.parameters), 2)
        self._design = [domain.start, *cube.design(spread_out, rng)]
        self.design_size = spread_out + 2
        self._proposed = 0
        self._last_fit: Fit | None = None

    def observe(self, observation: Observation) -> None:
        self.history.append(observation)

    def propose(self, pending: Array) -> Proposal:
        tried = self.history.points
        known = np.vstack([tried, pending])
        self._proposed += 1
        while self._design and len(known) < self.design_size:
            point = self._design.pop(0)
            if not self.cube.among(point[None], known)[0]:
                return Proposal(point, "design")
        fit = self._fit() if len(known) >= self.design_size else None
        if fit is None:
            point, kind = self.cube.far_point(known, self.rng), "design"
        else:
            self._last_fit = fit
            awaited = np.vstack([pending, tried[~fit.sound]]) if AWAIT_FAILED else pending
            outlook = Outlook(fit.objective, awaited, fit.failure and fit.risk)
            remaining = self.domain.budget - self._proposed + 1
            trials = tried[fit.sound]
            point = next_point(outlook, self.cube, trials, tried, pending, remaining, self.rng)
            kind = "step"
        return Proposal(point, "repeat" if self.cube.among(point[None], known)[0] else kind)

    def estimate(self) -> Estimate:
        points, times, values = self.history.points, self.history.times, self.history.values
        fit = self._fit(extra_updates=2)
        if fit is None:
            best = np.nanargmin(values)
            return Estimate(points[best].copy(), values[best], 0.0, np.inf, np.zeros(len(times)))
        model = fit.objective
        outlook = Outlook(model, points[:0], fit.failure and fit.risk)
        point = recommendation(outlook, self.cube, points[fit.sound])
        if self.cube.among(point[None], points[~fit.sound])[0]:
            point = points[fit.sound][outlook.best]
        drift = model.drift()
        now = drift.at(times.max())
        value = model.value_now(point) + now - drift.at(model.timeline.now)
        return Estimate(
            point, float(value), drift.slope, model.slope_error(), drift.at(times) - now
        )

    def _fit(self, extra_updates: int = 0) -> Fit | None:
        """Carries on from the last fit that a proposal used. None if there are too few values."""
        points, times, values = self.history.points, self.history.times, self.history.values
        finite = np.isfinite(values)
        if finite.sum() < FEWEST_VALUES:
            return None
        last = self._last_fit
        belief = self._belief(times[finite], values[finite])
        sound = credible(values - belief.drift.at(times), HUGE_GAP)
        if sound.sum() < FEWEST_VALUES:
            sound = finite
        new = len(values) - (last.observations if last else 0)
        updates = min(new * UPDATES, MOST_UPDATES) + extra_updates
        objective = self._refined(points[sound], times[sound], values[sound], belief, updates)
        failure = None
        if not sound.all():
            timeless, failed = np.zeros(len(times)), 1.0 - sound
            belief = self.prior.belief(floor_drift(timeless, failed))
            if last and last.failure:
                belief = last.failure.belief
            failure = self._refined(points, timeless, failed, belief, updates)
        return Fit(len(values), sound, objective, failure)

    def _belief(self, times: Array, values: Array) -> Belief:
        """The last one, unless huge values have led its drift far astray."""
        guess = floor_drift(times, values)
        if self._last_fit is None:
            return self.prior.belief(guess)
        model = self._last_fit.objective
        drift = model.drift()
        kept, fresh = looseness(values - np.array([drift.at(times), guess.at(times)]))
        return replace(model.belief, drift=guess if kept > fresh + 2 else drift)

    def _refined(
        self, points: Array, times: Array, values: Array, belief: Belief, updates: int
    ) -> Surrogate:
        model = Surrogate(features(points), Timeline(times), values, belief)
        for _ in range(updates):
            model = model.improved(self.prior)
        return model


AWAIT_FAILED = True
