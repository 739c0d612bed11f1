"""What the two published rule sets share: axis probes, then steps from an evaluated centre."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.outliers import credible
from tobyqa.quadratic import Geometry, Quadratic, fit_what_is_determined, measure_geometry
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal, Rules
from tobyqa.rules.history import History
from tobyqa.rules.probes import axis_probes, geometry_point, random_point

RECENT = 256  # trials checked for repeats, and supplied results fitted; it keeps the cost flat


@dataclass(frozen=True, eq=False)
class Step(Proposal):
    """A move from a centre, with what the model expected of it."""

    centre: int
    length: float
    predicted: float  # Q(x_k, t) − Q(x_k + s, t)
    drift: float  # γ of the model that chose it


class CentredRules(Rules):
    """Fits the latest `memory` finite trials, always with the centre, which is the answer."""

    huge_gap: float  # see outliers.credible

    def __init__(
        self, domain: Domain, rng: np.random.Generator, radius: float, ridge: float, memory: int
    ) -> None:
        super().__init__(domain, rng)
        self.radius, self.ridge, self.memory = radius, ridge, memory
        self.history = History(len(domain.start))
        self._times: list[float] = []  # of all observations, also those left out of the history
        self.members: list[int] = []  # of the history, oldest first
        self.centre: int | None = None  # chosen when the design is in
        self._design = axis_probes(domain, radius)
        self.design_size = len(self._design)

    @abstractmethod
    def first_centre(self) -> int:
        """Which member to start from. Changes nothing."""

    @abstractmethod
    def step(self, centre: int, pending: Array) -> Proposal | None:
        """The next step; None if a geometry step is needed. May raise LinAlgError."""

    @abstractmethod
    def judge(self, step: Step, gain: float, elapsed: float) -> bool:
        """Whether to accept. `gain` is F_k − F_new, NaN for a failure; `elapsed` is t_new − t_k."""

    def begin(self) -> None:
        """Called once, when the design is in."""
        self.centre = self.first_centre()

    def lags(self, lags: Array) -> Array | None:
        """The time column θ of the model; None leaves it out."""
        return lags

    def propose(self, pending: Array) -> Proposal:
        while self._design and len(self.history) + len(pending) < self.design_size:
            point = self._design.pop(0)
            if not self.is_known(point, pending):
                return Proposal(point, "design")
        if self.centre is None:
            if len(self.members) < 2:
                return Proposal(random_point(self.domain, self.radius, self.rng), "design")
            if len(self.history) < self.design_size and len(pending):
                return self.geometry_step(self.first_centre(), pending)
            self.members = self.credible_members()
            self.begin()
        assert self.centre is not None
        try:
            return self.step(self.centre, pending) or self.geometry_step(self.centre, pending)
        except np.linalg.LinAlgError:
            return self.geometry_step(self.centre, pending)

    def observe(self, observation: Observation) -> None:
        self._times.append(observation.time)
        if not observation.eligible:  # any member may become the centre, which is the answer
            return
        if observation.error:  # the fit weighs all values alike, so it takes measured ones only
            observation = replace(observation, value=np.nan)
        index = self.history.append(observation)
        usable = not np.isnan(observation.value) and not self._is_huge(observation.value)
        if usable:
            self.members.append(index)
        if isinstance(step := observation.proposal, Step):
            gain, elapsed = self._since(step.centre, index)
            if self.judge(step, gain if usable else np.nan, elapsed):
                # Another pending step may have moved the centre since this one was proposed.
                assert self.centre is not None
                gain, elapsed = self._since(self.centre, index)
                if self.centre == step.centre or gain + step.drift * elapsed > 0:
                    self.centre = index
        most = max(self.memory, self.design_size, RECENT) if self.centre is None else self.memory
        while len(self.members) > most:
            del self.members[self.members[0] == self.centre]

    def estimate(self) -> Estimate:
        history = self.history
        centre = self.first_centre() if self.centre is None else self.centre
        model, _ = self.fit(centre)
        error = model.drift_error(history.values[self.credible_members()])
        now = max(self._times)
        offsets = model.drift * (np.array(self._times) - now)
        value = float(history.values[centre] - model.drift * (history.times[centre] - now))
        return Estimate(history.points[centre].copy(), value, model.drift, error, offsets)

    def credible_members(self) -> list[int]:
        if self.centre is not None:
            return self.members
        kept = credible(self.history.values[self.members], self.huge_gap)
        return [member for member, keep in zip(self.members, kept, strict=True) if keep]

    def fit(self, centre: int) -> tuple[Quadratic, Geometry]:
        offsets, lags, values = self.history.about(centre, self.credible_members())
        column = self.lags(lags)
        geometry = measure_geometry(offsets, column)
        return fit_what_is_determined(offsets, column, values, self.ridge, geometry), geometry

    def known(self, pending: Array) -> Array:
        return np.concatenate([self.history.points[-RECENT:], pending])

    def is_known(self, point: Array, pending: Array) -> bool:
        distances = np.abs(self.known(pending) - point).max(axis=1)
        return bool((distances <= 1e-6 * self.radius).any())

    def geometry_step(self, centre: int, pending: Array) -> Proposal:
        history, members = self.history, self.credible_members()
        points = np.concatenate([history.points[members], pending])
        times = np.append(history.times[members], np.full(len(pending), history.times[-1]))
        point = geometry_point(
            self.domain,
            history.points[centre],
            self.radius,
            points,
            self.lags(times - times.max()),
            self.known(pending),
            self.rng,
        )
        return Proposal(point, "geometry")

    def _since(self, earlier: int, later: int) -> tuple[float, float]:
        values, times = self.history.values, self.history.times
        return float(values[earlier] - values[later]), float(times[later] - times[earlier])

    def _is_huge(self, value: float) -> bool:
        if self.centre is None:
            return False  # nothing to go by until the design is in
        values = self.history.values.take(self.members).tolist()
        spread = max(values) - min(values)
        return value - max(values) > self.huge_gap * spread > 0
