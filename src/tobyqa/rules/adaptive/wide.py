"""The wide phase of the default rules: a few costly trials, anywhere in a box."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive.acquisition import Outlook, next_point, recommendation
from tobyqa.rules.adaptive.cube import Cube
from tobyqa.rules.adaptive.fitting import Models, fit_models
from tobyqa.rules.adaptive.surrogate import Prior
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal, Rules
from tobyqa.rules.history import History

DESIGN_SHARE = 0.7  # spread-out trials per parameter, beside the start and the centre
OPTION_SHARE = 0.25  # two options differ by one in two coordinates, yet are often much alike
MOST_AWAITED = 100
FINAL_UPDATES = 2  # an answer is worth a closer fit than a proposal


class Wide(Rules):
    def __init__(self, domain: Domain, rng: np.random.Generator) -> None:
        super().__init__(domain, rng)
        self.cube = cube = Cube(domain)
        self.history = History(cube.size)
        self.prior = Prior(np.where(cube.is_option, OPTION_SHARE, 1.0) / cube.parameters)
        spread_out = max(round(DESIGN_SHARE * cube.parameters), 2)
        self._design = [domain.start, *cube.design(spread_out, rng)]
        self.design_size = len(self._design)
        self._remaining = domain.budget
        self._models: Models | None = None  # those behind the latest proposal

    @property
    def noise(self) -> float:
        """The share of the values' variance that was put down to noise at the latest proposal."""
        return self._models.objective.noise if self._models else np.inf

    def observe(self, observation: Observation) -> None:
        self.history.append(observation)

    def propose(self, pending: Array) -> Proposal:
        self._remaining -= 1
        tried = self.history.points
        known = np.vstack([tried, pending])
        if len(known) < self.design_size:
            while self._design:
                point = self._design.pop(0)
                if not self.cube.among(point[None], known)[0]:
                    return Proposal(point, "design")
        elif models := fit_models(self.history, self.prior, self._models):
            self._models = models
            # Failed points count as awaited, or their uncertainty would go on attracting trials.
            outlook = Outlook(models, np.vstack([tried[~models.sound], pending])[-MOST_AWAITED:])
            point = next_point(outlook, self.cube, tried, pending, self._remaining, self.rng)
            return Proposal(point, "repeat" if self.cube.among(point[None], known)[0] else "step")
        return Proposal(self.cube.far_point(known, self.rng), "design")

    def estimate(self) -> Estimate:
        points, times, values = self.history.points, self.history.times, self.history.values
        models = fit_models(self.history, self.prior, self._models, FINAL_UPDATES)
        if models is None:
            best = np.nanargmin(values)
            return Estimate(points[best].copy(), values[best], 0.0, np.inf, np.zeros(len(times)))
        point = recommendation(Outlook(models, points[:0]), self.cube, points)
        model = models.objective
        drift = model.drift()
        levels = drift.at(times)
        now = levels[times.argmax()]
        value = model.value_now(point) + now - drift.at(model.timeline.now)
        return Estimate(point, float(value), drift.slope, model.slope_error(), levels - now)
