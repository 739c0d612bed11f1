"""The rule set `trust-region`: TOBYQA as first proposed, with the drift-compensated ratio."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.checks import positive_number, whole_number
from tobyqa.quadratic import Geometry
from tobyqa.rules.base import Domain, Proposal
from tobyqa.rules.centred import CentredRules, Step
from tobyqa.step import box_step

ACCEPT_ABOVE, ENLARGE_ABOVE = 0.1, 0.75
LEAST_RADIUS, MOST_RADIUS_UNBOUNDED = 1e-8, 1e8
LEAST_SPREAD = 0.1  # of the points in their thinnest direction, in radii
LEAST_TIME_SHARE = 0.1  # below this, drift is too easily mistaken for slope


class TrustRegion(CentredRules):
    """
    radius: the first radius, as a share of each range (default 0.3); without bounds, 1 `scale`.
    ridge: the diagonal added to Φ, about (noise / curvature)² in working coordinates.
    memory: how many of the latest trials are fitted; at least n + 2, by default 3n + 3.
    """

    huge_gap = 1e3

    def __init__(
        self,
        domain: Domain,
        rng: np.random.Generator,
        *,
        radius: float | None = None,
        ridge: float = 1e-5,
        memory: int | None = None,
    ) -> None:
        widths = np.bincount(domain.parameter)
        # The coordinates of a Choice sum to 1, so one of them is never free.
        self.freedom = len(domain.start) - int((widths > 1).sum())
        self.most_radius = 1.0 if domain.bounded else MOST_RADIUS_UNBOUNDED
        if radius is None:
            radius = 0.3 if np.isfinite(domain.upper - domain.lower).any() else 1.0
        memory = 3 * self.freedom + 3 if memory is None else memory
        super().__init__(
            domain,
            rng,
            min(positive_number("radius", radius), self.most_radius),
            positive_number("ridge", ridge),
            whole_number("memory", memory, least=self.freedom + 2),
        )
        self._may_repair = True

    def first_centre(self) -> int:
        return self.best_member()

    def ratio(self, gain: float, predicted: float, drifted: float) -> float:
        """(F_k − F_new + γΔt) / (Q(x_k, t) − Q(x_k + s, t)), where `drifted` is γΔt."""
        return (gain + drifted) / predicted

    def step(self, centre: int, pending: Array) -> Proposal | None:
        model, geometry = self.fit(centre)
        if self._may_repair and self._is_poor(geometry):
            self._may_repair = False  # so that repairs never take more than every other trial
            return None
        self._may_repair = True
        origin = self.history.points[centre]
        room = self.domain.lower - origin, self.domain.upper - origin
        move = box_step(model.gradient, model.hessian, self.radius, *room)
        point = self.domain.snap((origin + move)[None])[0]
        predicted = -float(model.change(point - origin))
        if predicted <= 0 or self.is_known(point, pending):
            return None
        length = float(np.linalg.norm(point - origin))
        return Step(point, "step", centre, length, predicted, model.drift)

    def judge(self, step: Step, gain: float, elapsed: float) -> bool:
        ratio = self.ratio(gain, step.predicted, step.drift * elapsed)
        if ratio > ENLARGE_ABOVE:
            self.radius = min(max(self.radius, 2 * step.length), self.most_radius)
        elif np.isnan(ratio):  # the model learns nothing from a failure, and would go back there
            self.radius = max(min(self.radius, step.length) / 2, LEAST_RADIUS)
        elif ratio <= ACCEPT_ABOVE:
            self.radius = max(self.radius / 2, LEAST_RADIUS)
        return ratio > ACCEPT_ABOVE

    def _is_poor(self, geometry: Geometry) -> bool:
        rank = (geometry.spreads > LEAST_SPREAD * self.radius).sum()
        return bool(rank < self.freedom or geometry.time_share < LEAST_TIME_SHARE)
