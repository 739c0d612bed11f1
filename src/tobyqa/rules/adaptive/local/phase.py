"""The local phase of the default rules: descents to high accuracy, and restarts between them."""

from dataclasses import replace
from enum import Enum, auto

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.confirmation import Confirmation, blend, confirmations
from tobyqa.rules.adaptive.local.answer import Candidate, Drift, assess, rival
from tobyqa.rules.adaptive.local.comparison import Comparison
from tobyqa.rules.adaptive.local.descent import Descent
from tobyqa.rules.adaptive.local.levels import Levels
from tobyqa.rules.adaptive.local.terms import lengths
from tobyqa.rules.adaptive.record import Record
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal
from tobyqa.rules.history import key
from tobyqa.rules.probes import axis_probes, first_change


class Stage(Enum):
    DESCENDING = auto()  # the running descent has the answer
    CHALLENGING = auto()  # an earlier one has, while a restart tries to beat it
    COMPARING = auto()  # their two minima are evaluated in turns
    CONFIRMING = auto()  # the last trials measure the answer


class Local:
    """Goes on from the estimate `before`, if the record is another phase's."""

    def __init__(
        self,
        domain: Domain,
        rng: np.random.Generator,
        record: Record,
        before: Estimate | None = None,
    ) -> None:
        self.domain, self.rng, self.record = domain, rng, record
        self.levels = Levels(record, before)
        self.stage = Stage.DESCENDING
        boxed = np.isfinite(domain.upper - domain.lower).any()
        self._radius = c.BOX_RADIUS if boxed else c.OPEN_RADIUS
        self._restarts = self._blind = self._reviewed = 0
        self._held: tuple[Descent, Candidate, Drift] | None = None  # unless DESCENDING
        self._comparison: Comparison | None = None
        self._confirmation: Confirmation | None = None
        self._depth = 0.0
        self._explored: list[Array] = []
        self._design: list[Array] = []
        self._begin(before.point if before else domain.start, self._radius)
        self._descent.window.inherit(len(record))
        self.design_size = len(self._design)

    def propose(self, pending: Array, left: int) -> Proposal:
        """`left` counts the trials that remain after this one."""
        waiting = set(map(key, pending))
        with np.errstate(all="ignore"):
            self._advance(left + 1)
            if self.stage is Stage.COMPARING:
                assert self._comparison
                proposal = self._comparison.propose(pending)
            elif self.stage is Stage.CONFIRMING:
                point = self._best_guess()
                proposal = None if key(point) in waiting else Proposal(point, "step")
            else:
                proposal = self._designed(waiting) or self._doubted(waiting, left)
            return proposal or self._modelled(pending) or self._unguided(waiting)

    def observe(self, index: int, observation: Observation) -> None:
        with np.errstate(all="ignore"):
            self.levels.make_room()
            if self._has_failed_answer(index):
                observation = replace(observation, value=np.nan)
                self._resume(self._descent)  # so that another is chosen
            if not (self._comparison and self._comparison.take(observation)):
                self._descent.observe(index, observation)

    def estimate(self) -> Estimate:
        record, repeats = self.record, self.record.repeats
        times = record.history.times
        if repeats.exact:
            best = record.exact_best()
            value, error = record.exact_value(best)
            point, offsets = record.history.points[best], repeats.slope * (times - record.latest)
            return Estimate(point.copy(), value, repeats.slope, repeats.slope_error, offsets, error)
        with np.errstate(all="ignore"):
            answer, drift = self._assess()
            visits = self._confirmation.visits(record) if self._confirmation else record.sites[:0]
            measured = (record.history.values - drift.levels)[visits]
            has_outliers = self.levels.has_outliers
            blended = blend(answer.corrected, answer.error, measured, drift.noise, has_outliers)
            answer = Candidate(answer.point, *blended)
            better, is_borne_out = rival(answer, self.levels, drift, c.FRESH) or (None, False)
            if better and (is_borne_out or not has_outliers):
                answer = better
        now = drift.levels[times.argmax()]
        value, offsets = float(answer.corrected + now), drift.levels - now
        point = answer.point.copy()
        return Estimate(point, value, drift.slope, drift.slope_error, offsets, answer.error)

    def is_noisy(self) -> bool:
        """Whether the noise is large beside the most that the trials have ever differed by."""
        repeats, shape = self.record.repeats, self._descent.shape
        if shape is None or repeats.exact:
            return False
        low, high = np.nanquantile(self.levels.corrected()[: c.WIDE_USUAL], [0.05, 0.95])
        self._depth = max(self._depth, high - low, shape.unit)
        return bool(min(shape.noise, 3 * repeats.scatter) > c.NOISY * self._depth)

    def good_region(self) -> tuple[Array, Array]:
        """The centre and the half-widths of a box about the best trials."""
        corrected = self.levels.corrected()
        order = np.argsort(corrected, kind="stable")[: np.isfinite(corrected).sum()]
        points = self.record.history.points[order] if order.size else self._descent.centre[None]
        centre = np.median(points[: len(points) // 4 + 1], axis=0)
        reach = 2 * np.median(np.abs(points[: len(points) // 2 + 1] - centre), axis=0)
        return centre, np.maximum(reach, c.BOX_RADII * self._radius)

    def _has_failed_answer(self, index: int) -> bool:
        """Whether this observation measured the answer, and failed or was huge."""
        if not (self._held and self._confirmation):
            return False
        shape, rise = self._descent.shape, self.levels.corrected(np.array([index]))[0]
        is_sound = rise - self._held[1].corrected < c.LOCAL_HUGE_GAP * (
            shape.unit if shape else np.inf
        )
        return not is_sound and index in self._confirmation.visits(self.record)

    def _advance(self, left: int) -> None:
        """Move to the stage that is due, with `left` trials to go."""
        descent, exact = self._descent, self.record.repeats.exact
        spare = left - (1 if exact else confirmations(self.record))
        if self.stage is Stage.CONFIRMING and not spare <= 0 < left:  # the budget has changed
            self._resume(descent)
        if self.stage is Stage.DESCENDING and descent.settled_at is not None:
            self._consider_restart(spare)
        elif self.stage is Stage.CHALLENGING:
            assert self._held
            holder, held, _ = self._held
            tired = descent.evaluations >= 2 * (holder.settled_at or 0) + 2 * descent.patience
            if descent.settled_at is not None or tired or spare <= Comparison.LENGTH * (not exact):
                self._compare(holder, held)
        if self.stage is Stage.COMPARING:
            assert self._comparison and self._held
            if self._comparison.over or spare <= 0:
                self._resume(descent if self._comparison.challenger_won() else self._held[0])
        ready = self._descent.window.members and not self._design
        if self.stage is Stage.DESCENDING and spare <= 0 < left and ready:
            self._held = self._descent, *assess(self._descent, self.levels)
            self._confirmation = Confirmation(self._held[1].point, len(self.record))
            self.stage = Stage.CONFIRMING

    def _compare(self, holder: Descent, held: Candidate) -> None:
        descent, record = self._descent, self.record
        if record.repeats.exact:
            self._resume(descent if record.exact_best() >= descent.window.first else holder)
        elif descent.window.members:
            self._comparison = Comparison(held.point, assess(descent, self.levels)[0].point)
            self.stage = Stage.COMPARING
        else:
            self._resume(holder)

    def _resume(self, descent: Descent) -> None:
        self._descent, self._design, self._held, self._confirmation = descent, [], None, None
        self.stage = Stage.DESCENDING

    def _consider_restart(self, spare: int) -> None:
        descent = self._descent
        cost = max(descent.settled_at or 0, descent.patience)
        early = len(self.record) < c.NOISY_RESTARTS_UNTIL * (len(self.record) + spare)
        if spare < 1.5 * cost or not (early or descent.at_rest):
            return
        spread = self._radius * c.RESTART_SPREADS[self._restarts % len(c.RESTART_SPREADS)]
        self._restarts += 1
        self._explored.append(descent.centre)
        draws = [self._scattered(descent.centre, spread) for _ in range(c.RESTART_DRAWS)]
        explored = np.array(self._explored)
        self._challenge(max(draws, key=lambda draw: lengths(explored - draw).min()), self._radius)

    def _challenge(self, start: Array, radius: float) -> None:
        self._held = self._held or (self._descent, *assess(self._descent, self.levels))
        self.stage = Stage.CHALLENGING
        self._begin(start, radius)

    def _begin(self, start: Array, radius: float) -> None:
        """A new descent. Its design is symmetric in time, which keeps drift out of its slopes."""
        domain = replace(self.domain, start=start)
        self._descent = Descent(domain, self.rng, self.levels, radius)
        _, *probes = axis_probes(domain, radius)
        both_sides = self.domain.budget > 3 * len(start) + 3
        self._design = [start, *probes[::2], *probes[1::2][::-1] * both_sides, start]
        self._designed_count, self._blind = 0, 0
        self._explored.append(start)

    def _designed(self, waiting: set[bytes]) -> Proposal | None:
        descent = self._descent
        brought = len(descent.window.members) - self._designed_count
        if self._design and brought > len(descent.centre) + 1:
            self._design, descent.window.inherited = [], True
        while self._design:
            point = self._design.pop(0)
            closes = not self._design  # the start again, which measures the drift
            if key(point) not in waiting and (closes or not self.record.visited(point)):
                self._designed_count += 1
                return Proposal(point, "design")
        return None

    def _doubted(self, waiting: set[bytes], left: int) -> Proposal | None:
        """Now and then, see whether a trial beats the answer. If so it is repeated, and if it
        still does once the descent has had its chance, a new descent begins from it.
        """
        record, descent = self.record, self._descent
        gap = c.REVIEW_EVERY if left < 3 * c.REVIEW_EVERY else descent.patience // 2
        if len(record) < self._reviewed + gap or descent.shape is None:
            return None
        self._reviewed = len(record)
        answer, drift = self._assess()
        better, is_borne_out = rival(answer, self.levels, drift, len(record)) or (None, False)
        if better is None or key(better.point) in waiting:
            return None
        if not is_borne_out and not record.repeats.exact:
            return Proposal(better.point, "repeat")
        if self.stage is Stage.CHALLENGING and record.site(better.point) >= descent.window.first:
            self._resume(descent)  # the restart has won already
        elif descent.evaluations >= descent.patience and left > 4 * len(better.point) + 4:
            gaps = lengths(record.history.points - better.point)
            self._challenge(better.point, min(gaps[gaps > 0].min() / 2, self._radius))
            return self._designed(waiting)
        return None

    def _best_guess(self) -> Array:
        """The held candidate; or, if nothing is unknown about it, the best trial."""
        assert self._held
        record, point = self.record, self._held[1].point
        if record.repeats.exact and record.visited(point):
            point = record.history.points[record.exact_best()]
        return point.copy()

    def _assess(self) -> tuple[Candidate, Drift]:
        """The answer, and the drift as the latest descent with any results sees it."""
        if self._descent.window.members:
            running, drift = assess(self._descent, self.levels)
        else:
            running, drift = assess(self._held[0] if self._held else self._descent, self.levels)
        if self._held is None:
            return running, drift
        _, held, earlier = self._held
        if earlier.slope_error < drift.slope_error and self.stage is not Stage.CONFIRMING:
            drift = replace(drift, slope=earlier.slope, slope_error=earlier.slope_error)
        return replace(held, error=running.error if self._confirmation else held.error), drift

    def _modelled(self, pending: Array) -> Proposal | None:
        descent = self._descent
        if len(pending) > descent.evaluations and descent.shape is None:
            return None  # most of the design is still out
        try:
            proposal = descent.propose(pending)
        except np.linalg.LinAlgError:
            descent.start_afresh()
            return None
        if descent.window.setbacks > c.LOST_AFTER and self.stage is not Stage.CONFIRMING:
            # The level itself may have jumped, and then the old values mislead.
            descent.window.setbacks = 0
            self._challenge(descent.centre, self._radius)
        return proposal

    def _unguided(self, waiting: set[bytes]) -> Proposal:
        """For plateaus, failures everywhere, and discrete neighbourhoods that are used up."""
        self._blind += 1
        for _ in range(20):
            # Ever nearer and ever further, since either may be what is needed.
            spread = self._radius * 2 ** (min(self._blind / 3, 8) * self.rng.uniform(-1, 1))
            point = self._scattered(self._descent.centre, spread)
            if not self.record.visited(point) and key(point) not in waiting:
                break
        return Proposal(point, "geometry")

    def _scattered(self, centre: Array, spread: float) -> Array:
        """A random point within `spread` along every axis."""
        low = np.maximum(self.domain.lower, centre - spread)
        high = np.minimum(self.domain.upper, centre + spread)
        move = self.rng.uniform(low, high) - centre
        point: Array = first_change(self.domain, centre, move[None])[0]
        return point
