"""The local phase of the default rules: descents to high accuracy, and restarts between them."""

from dataclasses import dataclass, replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive.local_descent import Descent
from tobyqa.rules.adaptive.local_duel import Duel
from tobyqa.rules.adaptive.local_record import Record
from tobyqa.rules.adaptive.local_terms import lengths
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal, Rules
from tobyqa.rules.history import key
from tobyqa.rules.probes import axis_probes, first_change

BOX_RADIUS, OPEN_RADIUS = 0.25, 1.0
RESTART_SPREADS = (4.0, 8.0, 2.0)  # first radii from the best point so far, in turn
RESTART_DRAWS = 3  # the one furthest from earlier starts and minima is taken
NOISY_RESTARTS_UNTIL = 0.5  # of the budget; the rest averages the noise at the best minimum
LOST_AFTER = 20  # evaluations in a row that failed or were huge


@dataclass(frozen=True, eq=False)
class Belief:
    """An `Estimate` whose value has the drift taken out, so that it stays true as time passes."""

    point: Array
    corrected: float
    drift: float
    drift_error: float
    levels: Array


class Local(Rules):
    """`start` takes the place of the domain's own. Results that other rules asked for are used."""

    def __init__(
        self, domain: Domain, rng: np.random.Generator, start: Array | None = None
    ) -> None:
        super().__init__(domain, rng)
        n = len(domain.start)
        self._radius = BOX_RADIUS if np.isfinite(domain.upper - domain.lower).any() else OPEN_RADIUS
        self._record = Record(n)
        self._spent = self._restarts = self._blind = 0
        self._holder: tuple[Descent, Belief] | None = None  # the best finished descent
        self._duel: Duel | None = None
        self._explored: list[Array] = []
        self._begin(domain.start if start is None else start)
        self._descent.window.placed = start is not None
        self.design_size = len(self._design)

    def propose(self, pending: Array) -> Proposal:
        with np.errstate(all="ignore"):
            proposal = self._designed(pending) or self._duelled(pending) or self._modelled(pending)
            proposal = proposal or self._unguided(pending)
        if self._record.visited(proposal.point) and type(proposal) is Proposal:
            return Proposal(proposal.point, "repeat")
        return proposal

    def observe(self, observation: Observation) -> None:
        self._spent += observation.proposal is not None
        with np.errstate(all="ignore"):
            index = self._record.add(observation)
            if not (self._duel and self._duel.take(observation)):
                self._descent.observe(index, observation)
            self._close_duel()

    def estimate(self) -> Estimate:
        with np.errstate(all="ignore"):
            running = self._believe(self._descent) if self._descent.window.members else None
            held = self._holder[1] if self._holder else None
            belief = held or running
            assert belief is not None
            surest = min(filter(None, (held, running)), key=lambda belief: belief.drift_error)
            known = (running or belief).levels
            levels = self._record.all_levels(np.arange(len(known)), known, surest.drift)
        now = levels[self._record.history.times.argmax()]
        value = float(belief.corrected + now)
        return Estimate(belief.point.copy(), value, surest.drift, surest.drift_error, levels - now)

    def _begin(self, start: Array) -> None:
        """A new descent. Its design is symmetric in time, which keeps drift out of its slopes."""
        domain = replace(self.domain, start=start)
        self._descent = Descent(domain, self.rng, self._record, self._radius)
        _, *probes = axis_probes(domain, self._radius)
        both_sides = self.domain.budget > 3 * len(start) + 3
        self._design = [start, *probes[::2], *probes[1::2][::-1] * both_sides, start]
        self._designed_count, self._blind = 0, 0
        self._explored.append(start)

    def _designed(self, pending: Array) -> Proposal | None:
        descent = self._descent
        brought = len(descent.window.members) - self._designed_count
        if self._design and brought > len(descent.centre) + 1:
            self._design, descent.window.inherited = [], True
        waiting = {key(point) for point in pending}
        while self._design:
            point = self._design.pop(0)
            closes = not self._design  # the start again, which measures the drift
            if key(point) not in waiting and (closes or not self._record.visited(point)):
                self._designed_count += 1
                return Proposal(point, "design")
        return None

    def _duelled(self, pending: Array) -> Proposal | None:
        """Once a descent has settled: compare it with the best so far, then restart or refine."""
        descent, left = self._descent, self.domain.budget - self._spent - len(pending)
        if self._holder is None:
            cost = descent.settled_at
            if cost is not None and self._can_restart(max(cost, descent.patience), left):
                self._holder = descent, self._believe(descent)
                self._restart()
                return self._designed(pending)
            return None
        holder, belief = self._holder
        if self._duel is None:
            patient = descent.evaluations < 2 * (holder.settled_at or 0) + 2 * descent.patience
            if descent.settled_at is None and patient and left > Duel.LENGTH:
                return None
            point = self._believe(descent).point if descent.window.members else belief.point
            self._duel = Duel(belief.point, point)
            self._close_duel()
        return self._duel.propose(pending) if self._duel else self._duelled(pending)

    def _close_duel(self) -> None:
        if self._duel and self._holder and self._duel.over:
            if not self._duel.challenger_won():
                self._descent, self._design = self._holder[0], []
            self._holder = self._duel = None

    def _can_restart(self, cost: int, left: int) -> bool:
        early = self._spent < NOISY_RESTARTS_UNTIL * self.domain.budget
        return left >= 1.5 * cost and (early or self._descent.at_rest)

    def _restart(self) -> None:
        spread = self._radius * RESTART_SPREADS[self._restarts % len(RESTART_SPREADS)]
        self._restarts += 1
        self._explored.append(self._descent.centre)
        draws = [self._scattered(self._descent.centre, spread) for _ in range(RESTART_DRAWS)]
        explored = np.array(self._explored)
        self._begin(max(draws, key=lambda draw: lengths(explored - draw).min()))

    def _modelled(self, pending: Array) -> Proposal | None:
        descent = self._descent
        if len(pending) > descent.evaluations and descent.shape is None:
            return None  # most of the design is still out
        try:
            proposal = descent.propose(pending)
        except np.linalg.LinAlgError:
            descent.shape, descent.window.inherited = None, True
            descent.reach = 1.0
            return None
        if descent.window.setbacks > LOST_AFTER:
            # The level itself may have jumped, and then the old values mislead.
            descent.window.setbacks = 0
            self._holder = self._holder or (descent, self._believe(descent))
            self._begin(descent.centre)
        return proposal

    def _unguided(self, pending: Array) -> Proposal:
        """For plateaus, failures everywhere, and discrete neighbourhoods that are used up."""
        self._blind += 1
        waiting = {key(point) for point in pending}
        for _ in range(20):
            # Ever nearer and ever further, since either may be what is needed.
            spread = self._radius * 2 ** (min(self._blind / 3, 8) * self.rng.uniform(-1, 1))
            point = self._scattered(self._descent.centre, spread)
            if not self._record.visited(point) and key(point) not in waiting:
                break
        return Proposal(point, "geometry")

    def _scattered(self, centre: Array, spread: float) -> Array:
        """A random point within `spread` along every axis."""
        low = np.maximum(self.domain.lower, centre - spread)
        high = np.minimum(self.domain.upper, centre + spread)
        move = self.rng.uniform(low, high) - centre
        point: Array = first_change(self.domain, centre, move[None])[0]
        return point

    def _believe(self, descent: Descent) -> Belief:
        record, window = self._record, descent.window
        try:
            fit = descent.fit()
            move = descent.answer(fit) if fit else None
        except np.linalg.LinAlgError:
            fit = move = None
        if fit and move:
            sample, (course, drift) = fit.sample, window.drift(fit)
            point, change = move.point, fit.shape.unit * move.mean
            error = fit.shape.unit * fit.drift_error() / sample.tick
        else:
            sample = window.sample()
            course, drift = sample.plain(0.0, record.history.times[sample.members]), sample.drift
            point, change, error = sample.points[sample.heights.argmin()], 0.0, np.inf
        levels = record.anchored(sample.members, course)
        corrected = float(course[0] - levels[0] + change)
        every_level = record.all_levels(sample.members, levels, drift)
        return Belief(point, corrected, drift, error, every_level)
