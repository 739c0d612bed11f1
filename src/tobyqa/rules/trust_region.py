"""The rule set `trust-region`: TOBYQA as first proposed, with the drift-compensated ratio."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.checks import positive_number, whole_number
from tobyqa.quadratic import Geometry
from tobyqa.rules.base import Domain, Observation, Proposal
from tobyqa.rules.centred import CentredRules, Step
from tobyqa.step import box_step

ACCEPT_ABOVE, ENLARGE_ABOVE = 0.1, 0.75
LEAST_RADIUS, MOST_RADIUS_UNBOUNDED = 1e-8, 1e8
LEAST_SPREAD = 0.1  # of the points in their thinnest direction, in radii
LEAST_TIME_SHARE = 0.1  # below this, drift is too easily mistaken for slope


class TrustRegion(CentredRules):
    """
    radius: the first radius, as a share of each range (default 0.3); without bounds, 1 `scale`.
    ridge: the diagonal added to Φ at the first radius, about (noise / curvature)².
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
        nudged = np.clip(domain.start + 1e-9, domain.lower, domain.upper)[None]
        self._discrete = bool((domain.snap(nudged) != nudged).any()) or widths.max() > 1

    def first_centre(self) -> int:
        """The member with the least value once the fitted drift is taken out."""
        members = self.credible_members()
        drift = self.fit(members[0])[0].drift
        _, lags, values = self.history.about(members[0], members)
        corrected = values - drift * lags
        # Symmetric probes tie, and rounding must not be what decides between them.
        return members[int(np.argmax(corrected <= corrected.min() + 1e-9 * np.ptp(corrected)))]

    def observe(self, observation: Observation) -> None:
        super().observe(observation)
        latest, centre = len(self.history) - 1, self.centre
        if centre is None or isinstance(observation.proposal, Step) or self.members[-1] != latest:
            return
        # No step can reach another Choice, or the next Int once the radius is small.
        offsets, lags, values = self.history.about(centre, [latest])
        out_of_reach = np.linalg.norm(offsets) > 1.01 * self.radius
        if self._discrete and out_of_reach and values[0] < self.fit(centre)[0].drift * lags[0]:
            self.centre = latest

    @staticmethod
    def ratio(gain: float, predicted: float, drifted: float) -> float:
        """(F_k − F_new + γΔt) / (Q(x_k, t) − Q(x_k + s, t)), where `drifted` is γΔt."""
        return (gain + drifted) / predicted

    def step(self, centre: int, pending: Array) -> Proposal | None:
        model, geometry = self.fit(centre)
        if self._may_repair and self._is_poor(geometry):
            self._may_repair = False  # so that repairs never take more than every other trial
            return None
        self._may_repair = True
        origin = self.history.points[centre]
        lower, upper = self._fenced_box()
        move = box_step(model.gradient, model.hessian, self.radius, lower - origin, upper - origin)
        point = self.domain.snap((origin + move)[None])[0]
        predicted = -float(model.change(point - origin))
        if predicted <= 0 or self.is_known(point, pending):
            if not len(pending):  # the model has nothing new to offer at this radius
                self._resize(self.radius / 2)
            return None
        length = float(np.linalg.norm(point - origin))
        return Step(point, "step", centre, length, predicted, model.drift)

    def judge(self, step: Step, gain: float, elapsed: float) -> bool:
        ratio = self.ratio(gain, step.predicted, step.drift * elapsed)
        if ratio > ENLARGE_ABOVE:
            self._resize(max(self.radius, 2 * step.length))
        elif np.isnan(ratio):  # the model learns nothing from a failure, and would go back there
            self._resize(min(self.radius, step.length) / 2)
        elif ratio <= ACCEPT_ABOVE:
            self._resize(self.radius / 2)
        return ratio > ACCEPT_ABOVE

    def _resize(self, radius: float) -> None:
        radius = min(max(radius, LEAST_RADIUS), self.most_radius)
        self.ridge *= (radius / self.radius) ** 4  # as Φ does, or a small region would look flat
        self.radius = radius

    def _fenced_box(self) -> tuple[Array, Array]:
        """The box, cut halfway to each recent failure along the axis on which it stuck out most.

        Steps can then slide along an edge such as "the learning rate is too high".
        """
        lower, upper = self.domain.lower.copy(), self.domain.upper.copy()
        recent = range(max(len(self.history) - self.memory + 1, 0), len(self.history))
        good = self.history.points[self.members]
        least, most = good.min(axis=0), good.max(axis=0)
        for point in self.history.points[sorted(set(recent) - set(self.members))]:
            axis = np.maximum(point - most, least - point).argmax()
            if point[axis] > most[axis]:
                upper[axis] = min(upper[axis], (point[axis] + most[axis]) / 2)
            elif point[axis] < least[axis]:
                lower[axis] = max(lower[axis], (point[axis] + least[axis]) / 2)
        return lower, upper

    def _is_poor(self, geometry: Geometry) -> bool:
        rank = (geometry.spreads > LEAST_SPREAD * self.radius).sum()
        return bool(rank < self.freedom or geometry.time_share < LEAST_TIME_SHARE)
