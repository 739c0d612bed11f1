"""One rule set at work on one space: which trials are out, which are in, and what they gave."""

import math
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.clock import Clock, Time
from tobyqa.control import Control
from tobyqa.insight import Insight
from tobyqa.rules.base import Estimate, Observation, Proposal, Rules
from tobyqa.rules.history import key
from tobyqa.rules.pinned import Pinned
from tobyqa.rules.probes import random_point
from tobyqa.space import Params, Space
from tobyqa.summary import Summary
from tobyqa.trial import Result, Trial
from tobyqa.trial_log import TrialLog

REMEMBERED = 2048  # the least number of proposals whose repeat is known for one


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
    point: Array | None  # None if it is too far outside the space for the rules to use
    proposal: Proposal | None  # None unless these very rules asked for it
    eligible: bool = True  # whether it lies in the space


def check_constraints(rules: type[Rules], constraints: Mapping[str, float] | None) -> None:
    if constraints and not rules.takes_constraints:
        raise ValueError(
            f"the {rules.__name__} rules take no constraints, such as "
            f"{next(iter(constraints))!r}; use the default rules"
        )


class Search:
    """Trusts its input. `spent` is the part of the budget that earlier rules have used."""

    def __init__(self, plan: Plan, spent: int = 0) -> None:
        self.plan, self.space, self._spent = plan, plan.space, spent
        domain = plan.space.domain(max(plan.budget - spent, 1))
        # New rules in the middle of a run must not draw the first random points over again.
        seeds = np.random.SeedSequence(plan.seed, spawn_key=(spent,) if spent else ())
        rng = np.random.default_rng(seeds)
        free = len(domain.start) > 0
        self.rules = plan.rules(domain, rng, **plan.options) if free else Pinned(domain, rng)
        self.pending: dict[int, Pending] = {}
        self.finished = TrialLog()
        self.clock: Clock | None = None
        self.has_value = False  # whether a value was measured inside the space
        self._start_key = key(self.space.start_point)
        self._given: dict[bytes, Params] = {}  # the start, and the points of others, as they came
        self._proposed: tuple[set[bytes], set[bytes]] = set(), set()  # lately, and before that
        self._times = bytearray()  # of the finished trials, as doubles
        self._control = Control()
        self._estimate: Estimate | None = None  # until the rules are next called
        self._unseen: list[int] = []  # positions in `finished` of what the rules were not given

    @property
    def count(self) -> int:
        return len(self.finished) + len(self.pending)

    def replan(self, budget: int) -> None:
        """Change the whole budget, `spent` included. The answer stays as it is."""
        self.plan, self._estimate = replace(self.plan, budget=budget), None
        self.rules.replan(max(budget - self._spent, 1))

    def propose(self, number: int) -> Pending:
        """The next trial. It counts once it has been opened."""
        if self.space.start_was_given and self.count and self._start_key not in self._given:
            # Earlier results shorten the design, but never by the point that the user asked for.
            return self.foreign(number, self.space.start, "design")
        self._estimate = None
        rows = [p.point for p in self.pending.values() if p.point is not None]
        try:
            proposal = self.rules.propose(np.array(rows).reshape(len(rows), len(self.space.lower)))
        except np.linalg.LinAlgError:  # a new point is the cure for a singular fit
            point = random_point(self.rules.domain, 1.0, self.rules.rng)
            return self.foreign(number, self.space.decode(point), "geometry")
        point = self.space.snap(proposal.point)
        kind = "repeat" if self._is_visited(key(point)) else proposal.kind
        return Pending(Trial(number, self._params_at(point), kind), point, proposal)

    def foreign(self, number: int, params: Params, kind: str) -> Pending:
        """A trial that these rules did not ask for. `params` come from the space's `accept`."""
        point = self.space.locate(params)
        return Pending(Trial(number, params, kind), point, None, self.space.holds(params))

    def given(self, number: int, params: Params) -> Pending:
        """A trial that the user asks for, which lies in the space."""
        seen = self._is_visited(key(self.space.snap(self.space.encode(params))))
        return self.foreign(number, params, "repeat" if seen else "given")

    def open(self, pending: Pending) -> None:
        self.pending[pending.trial.number] = pending
        if not pending.eligible or pending.point is None:
            return
        place = key(pending.point)
        if pending.proposal is None or place == self._start_key:
            if not self._is_visited(place):
                self._given[place] = pending.trial.params
            return
        self._proposed[0].add(place)
        if len(self._proposed[0]) == REMEMBERED:
            self._proposed = set(), self._proposed[0]

    def check_time(self, time: Time | None) -> None:
        if self.clock:
            self.clock.check(time)

    def check_constraints(self, constraints: Mapping[str, float] | None) -> None:
        check_constraints(type(self.rules), constraints)

    def check_results(self, results: Sequence[Result]) -> None:
        """Raises what `close` would for any of them."""
        for result in results:
            (self.clock or Clock(results[0].time)).check(result.time)
            self.check_constraints(result.constraints)

    def close(
        self,
        number: int,
        value: float,
        time: Time | None,
        constraints: Mapping[str, float] | None = None,
        control: float | None = None,
        error: float = 0.0,
    ) -> None:
        """`error` is the standard error of a value that was inferred and not measured."""
        self.check_time(time)
        self.check_constraints(constraints)
        pending = self.pending.pop(number)
        self.clock = self.clock or Clock(time)
        time = len(self.finished) if time is None else time
        asked, limits = pending.trial, dict(constraints or {})
        trial = Trial(number, dict(asked.params), asked.kind, value, time, dict(limits), control)
        elapsed = float(self.clock.elapsed(time))
        self.finished.append(trial)
        self._times += struct.pack("d", elapsed)
        drifted = self._control.change(None if control is None else self.sign * control)
        if pending.point is None:
            self._unseen.append(len(self.finished) - 1)
            return
        self.has_value |= pending.eligible and not (trial.failed or error)
        loss = math.nan if trial.failed else self.sign * value - drifted
        self._estimate = None
        self.rules.observe(
            Observation(
                pending.point, elapsed, loss, pending.proposal, limits, error, pending.eligible
            )
        )

    def state(self) -> dict[str, Any]:
        """All that its plan does not say."""
        return vars(self) | {"plan": self.plan.budget, "_estimate": None}

    def restore(self, state: dict[str, Any]) -> None:
        """Take on the `state` of a search that began with the same plan."""
        vars(self).update(state, plan=replace(self.plan, budget=state["plan"]))

    @property
    def sign(self) -> float:
        """From the user's values to losses, and back."""
        return -1.0 if self.plan.maximize else 1.0

    def summary(self) -> Summary:
        if not self.has_value or self.clock is None:
            raise RuntimeError(f"there is nothing to recommend: {self._why_no_value()}")
        estimate = self._estimate = self._estimate or self.rules.estimate()
        times = np.frombuffer(bytes(self._times))
        estimate = replace(estimate, offsets=self._offsets(estimate, times))
        estimate = self._control.put_back(estimate, times)
        answer, sign = self._params_at(self.space.snap(estimate.point)), self.sign
        trials = self.finished.snapshot()
        return Summary(
            dict(answer),
            sign * float(estimate.value),
            sign * float(estimate.drift) + 0.0,  # never −0
            float(estimate.drift_error),
            self.clock.unit,
            trials,
            sign * estimate.offsets,
            float(estimate.value_error),
            bool(estimate.feasible),
            Insight(self.space, estimate.model, sign, answer, trials) if estimate.model else None,
        )

    def _why_no_value(self) -> str:
        if not self.finished:
            return "no trial has finished"
        if all(trial.failed for trial in self.finished):
            return f"all {len(self.finished)} finished trials failed (NaN, infinite or ≥ 1e150)"
        return "no value has been measured inside the search space"

    def _offsets(self, estimate: Estimate, times: Array) -> Array:
        """For every finished trial. Those that the rules never saw or forgot go by time."""
        if len(estimate.offsets) == len(self.finished):
            return estimate.offsets
        seen = np.delete(np.arange(len(times)), self._unseen)[-len(estimate.offsets) :]
        order = times[seen].argsort()
        within = times.clip(times[seen].min(), times[seen].max())
        offsets: Array = np.interp(within, times[seen][order], estimate.offsets[order])
        offsets[seen] = estimate.offsets
        return offsets + estimate.drift * (times - within)

    def _is_visited(self, place: bytes) -> bool:
        return place in self._given or place in self._proposed[0] or place in self._proposed[1]

    def _params_at(self, point: Array) -> Params:
        """Values that the user gave come back as given, not rounded by a trip through the cube."""
        place = key(point)
        if place in self._given:
            return self._given[place]
        return self.space.start if place == self._start_key else self.space.decode(point)
