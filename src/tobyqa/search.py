"""One rule set at work on one space: which trials are out, which are in, and what they gave."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.clock import Clock, Time
from tobyqa.rules.base import Observation, Proposal, Rules
from tobyqa.rules.history import key
from tobyqa.rules.pinned import Pinned
from tobyqa.rules.probes import random_point
from tobyqa.space import Params, Space
from tobyqa.summary import Summary
from tobyqa.trial import Trial


@dataclass(frozen=True)
class Plan:
    """All that a search is made from."""

    space: Space
    rules: type[Rules]
    options: dict[str, Any]
    budget: int
    seed: int | None
    maximize: bool


@dataclass(frozen=True)
class Pending:
    """A trial that has no result yet."""

    trial: Trial
    point: Array
    proposal: Proposal | None  # None unless these very rules asked for it


class Search:
    """Trusts its input. `spent` is the part of the budget that earlier rules have used."""

    def __init__(self, plan: Plan, spent: int = 0) -> None:
        self.plan, self.space = plan, plan.space
        domain = plan.space.domain(max(plan.budget - spent, 1))
        # New rules in the middle of a run must not draw the first random points over again.
        seeds = np.random.SeedSequence(plan.seed, spawn_key=(spent,) if spent else ())
        rng = np.random.default_rng(seeds)
        free = len(domain.start) > 0
        self.rules = plan.rules(domain, rng, **plan.options) if free else Pinned(domain, rng)
        self.pending: dict[int, Pending] = {}
        self.finished: list[Trial] = []
        self.clock: Clock | None = None
        self.has_value = False
        self._start_key = key(self.space.start_point)
        self._visited: dict[bytes, Params] = {}

    @property
    def count(self) -> int:
        return len(self.finished) + len(self.pending)

    def propose(self, number: int) -> Pending:
        """The next trial. It counts once it has been opened."""
        if self.space.start_was_given and self.count and self._start_key not in self._visited:
            # Earlier results shorten the design, but never by the point that the user asked for.
            return self.foreign(number, self.space.start, "design")
        rows = [pending.point for pending in self.pending.values()]
        try:
            proposal = self.rules.propose(np.array(rows).reshape(len(rows), len(self.space.lower)))
        except np.linalg.LinAlgError:  # a new point is the cure for a singular fit
            point = random_point(self.rules.domain, 1.0, self.rules.rng)
            return self.foreign(number, self.space.decode(point), "geometry")
        point = self.space.snap(proposal.point)
        kind = "repeat" if key(point) in self._visited else proposal.kind
        return Pending(Trial(number, self._params_at(point), kind), point, proposal)

    def foreign(self, number: int, params: Params, kind: str) -> Pending:
        """A trial that these rules did not ask for."""
        point = self.space.snap(self.space.encode(params))
        return Pending(Trial(number, params, kind), point, None)

    def open(self, pending: Pending) -> None:
        self.pending[pending.trial.number] = pending
        self._visited.setdefault(key(pending.point), pending.trial.params)

    def check_time(self, time: Time | None) -> None:
        if self.clock:
            self.clock.check(time)

    def close(self, number: int, value: float, time: Time | None) -> None:
        self.check_time(time)
        self.clock = self.clock or Clock(time)
        time = len(self.finished) if time is None else time
        pending = self.pending.pop(number)
        trial = Trial(number, dict(pending.trial.params), pending.trial.kind, value, time)
        self.finished.append(trial)
        self.has_value |= not trial.failed
        loss = math.nan if trial.failed else -value if self.plan.maximize else value
        elapsed = float(self.clock.elapsed(time))
        self.rules.observe(Observation(pending.point, elapsed, loss, pending.proposal))

    def summary(self) -> Summary:
        if not self.has_value or self.clock is None:
            failed = f"all {len(self.finished)} finished trials failed (NaN, infinite or ≥ 1e150)"
            cause = failed if self.finished else "no trial has finished"
            raise RuntimeError(f"there is nothing to recommend: {cause}")
        estimate, sign = self.rules.estimate(), -1.0 if self.plan.maximize else 1.0
        return Summary(
            dict(self._params_at(self.space.snap(estimate.point))),
            sign * float(estimate.value),
            sign * float(estimate.drift) + 0.0,  # never −0
            float(estimate.drift_error),
            self.clock.unit,
            tuple(self.finished),
            sign * estimate.offsets,
        )

    def _params_at(self, point: Array) -> Params:
        """Values that the user gave come back as given, not rounded by a trip through the cube."""
        place = key(point)
        if place in self._visited:
            return self._visited[place]
        return self.space.start if place == self._start_key else self.space.decode(point)
