"""The default rules: a wide phase and a local one, on one record, and when each of them runs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.local.phase import Local
from tobyqa.rules.adaptive.record import Record
from tobyqa.rules.adaptive.wide.phase import Wide
from tobyqa.rules.base import Domain, Estimate, Model, Observation, Proposal, Rules


class Adaptive(Rules):
    """The wide phase copes with noise, several basins, options and constraints, but needs a box.
    The local phase gets many more digits from a quiet objective, and works in any dimension.
    """

    takes_constraints = True

    def __init__(self, domain: Domain, rng: np.random.Generator) -> None:
        super().__init__(domain, rng)
        self.record = Record(len(domain.start))
        self.phase = (Wide if domain.bounded else Local)(domain, rng, self.record)
        self.design_size = self.phase.design_size
        self._spent = self._began = 0  # proposals made; the record's length when the phase began
        draws = np.random.default_rng(0).random((16, len(domain.start)))
        self._is_fine = bool(np.abs(domain.snap(draws) - draws).max() < c.FINE)
        self._has_options = len(set(domain.parameter)) < len(domain.parameter)

    def propose(self, pending: Array) -> Proposal:
        self._spent += 1
        return self.phase.propose(pending, self._left)

    def observe(self, observation: Observation) -> None:
        self.phase.observe(self.record.add(observation), observation)
        phase = self.phase
        after = self._after_wide(phase) if isinstance(phase, Wide) else self._after_local(phase)
        if after:
            self.phase, self._began = after, len(self.record)

    def estimate(self) -> Estimate:
        estimate = self.phase.estimate()
        if not self.domain.bounded:
            return replace(estimate, model=None)  # one of a stand-in box would mislead beyond it
        if isinstance(self.phase, Local):
            return replace(estimate, model=LateModel(self.domain, self.record.snapshot(), estimate))
        return estimate

    @property
    def _left(self) -> int:
        return self.domain.budget - self._spent

    @property
    def _may_end_phase(self) -> bool:
        count = len(self.record)
        return count % c.REVIEW_EVERY == 0 and count >= c.PHASE_GROWTH * self._began

    def _after_wide(self, wide: Wide) -> Wide | Local | None:
        count, size = len(self.record), len(self.domain.start)
        if wide.models is None:
            return None
        model, many = wide.models.objective, size > c.MANY_COORDINATES
        # A descent would start from the first part of a flood of results, and miss the rest.
        is_suited = many or (self._is_fine and self._spent > 0)
        if self.record.is_plain and is_suited and not self._has_options:
            share = min(c.WIDE_PER_COORDINATE * size, c.WIDE_USUAL)
            long = count >= share and count + max(self._left, 0) > c.OVERRUN * share
            quiet = model.noise_at_best < c.QUIET * model.warp.depth
            roomy = count >= max(c.WIDE_LEAST, 4 * size) and self._left >= c.WIDE_LEAST + 3 * size
            clean = roomy and model.misfit < c.CLEAN and not self._began
            if clean or (long and (quiet or many) and self._may_end_phase):
                return Local(self.domain, self.rng, self.record, wide.estimate())
        if self.domain.bounded or not self._may_end_phase:
            return None
        # The box only stands in for bounds, so it follows an answer that presses against it.
        estimate, box = wide.estimate(), wide.domain
        reach = (box.upper - box.lower) / 2
        pressed = np.abs(estimate.point - box.lower - reach) > 0.8 * reach
        pressed &= np.where(estimate.point > box.lower + reach, *self._is_open(box))
        if pressed.any() and estimate.model:
            gain, error = estimate.model.compare(estimate.point[None], box.lower + reach)
            if gain[0] < -2 * error[0] or not estimate.feasible:
                return self._boxed(estimate.point, reach * (1 + pressed))
        return None

    def _after_local(self, local: Local) -> Wide | None:
        is_few = len(self.domain.start) <= c.MANY_COORDINATES
        may_leave = is_few and self._may_end_phase and self._left >= c.REVIEW_EVERY
        if self.record.is_plain and not (may_leave and local.is_noisy()):
            return None
        if self.domain.bounded:
            return Wide(self.domain, self.rng, self.record)
        return self._boxed(*local.good_region())

    def _is_open(self, box: Domain) -> tuple[Array, Array]:
        return np.asarray(box.upper < self.domain.upper), np.asarray(box.lower > self.domain.lower)

    def _boxed(self, centre: Array, reach: Array) -> Wide:
        lower = np.maximum(centre - reach, self.domain.lower)
        upper = np.minimum(centre + reach, self.domain.upper)
        box = replace(self.domain, start=centre, lower=lower, upper=upper)
        return Wide(box, self.rng, self.record)


@dataclass(frozen=True)
class LateModel:
    """The local phase knows one basin, so the wide phase's model is fitted when it is asked for."""

    domain: Domain
    record: Record
    answer: Estimate

    @cached_property
    def _model(self) -> Model:
        model = Wide(self.domain, np.random.default_rng(0), self.record).estimate().model
        if model is None:
            raise RuntimeError("the trials do not give a model of the objective")
        return model

    def predict(self, points: Array) -> tuple[Array, Array]:
        """Counted from the answer, whose value the local phase knows far better."""
        changes, errors = self._model.compare(points, self.answer.point)
        return self.answer.value + changes, np.hypot(errors, self.answer.value_error)

    def compare(self, points: Array, reference: Array) -> tuple[Array, Array]:
        return self._model.compare(points, reference)
