"""From rows and beliefs to fits: of the objective, of where it fails, and of each constraint."""

from dataclasses import dataclass, field, replace

import numpy as np

from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Mask
from tobyqa.rules.adaptive.track import challenges
from tobyqa.rules.adaptive.track.belief import Belief
from tobyqa.rules.adaptive.track.covariance import MOTION
from tobyqa.rules.adaptive.track.fit import Fit, refined
from tobyqa.rules.adaptive.track.memory import Memory, Moments, Rows
from tobyqa.rules.adaptive.track.scale import Data, scaled
from tobyqa.rules.adaptive.wide.fitting import FEWEST_VALUES
from tobyqa.rules.adaptive.wide.timeline import Drift, floor_drift, looseness

NO_DRIFT = Drift(0.0, np.zeros(1), np.zeros(1))


@dataclass(frozen=True)
class Beliefs:
    objective: Belief | None = None
    failure: Belief | None = None
    constraints: dict[str, Belief] = field(default_factory=dict)
    count: int = 0  # observations that they have taken in


@dataclass(frozen=True)
class Fits:
    objective: Fit
    failure: Fit | None  # of all rows, as 1 or 0; None if all are sound
    constraints: dict[str, Fit]
    failed: Rows  # or gave a huge value

    def beliefs(self, memory: Memory) -> Beliefs:
        ahead = memory.ahead(1)
        failure = _handed_on(self.failure, ahead) if self.failure else None
        constraints = {name: _handed_on(fit, ahead) for name, fit in self.constraints.items()}
        return Beliefs(_handed_on(self.objective, ahead), failure, constraints, memory.count)


class Learner:
    """Changes nothing, and draws its random numbers by the count of observations alone."""

    def __init__(self, memory: Memory, last: Beliefs) -> None:
        self._memory, self._last = memory, last
        self._rng = np.random.default_rng(memory.count)

    def fits(self) -> Fits | None:
        """None if there is no fit."""
        if np.isfinite(self._memory.rows.values).sum() < FEWEST_VALUES:
            return None
        try:
            with np.errstate(all="raise", under="ignore"):
                return self._fits()
        except (FloatingPointError, np.linalg.LinAlgError):  # values over hundreds of decades
            return Learner(self._memory, Beliefs()).fits() if self._last.objective else None

    def _fits(self) -> Fits:
        rows, last = self._memory.rows, self._last
        failed = np.isnan(rows.values)
        objective, huge = self._output(rows[~failed], last.objective, has_basin=True)
        failed[~failed] = huge
        failure = None
        if failed.any():
            zeros, never = np.zeros(len(rows)), np.zeros(len(rows), bool)
            data = Data(rows, failed * 1.0, zeros, never, 0.0, 0.0, 1.0, 0.0, 0.0)
            belief = last.failure or Belief.first(rows, NO_DRIFT, 1.0, None)
            failure = refined(data, belief.carried_to(rows, 1.0), 1, learn=True)
        constraints = {}
        for name, limits in zip(self._memory.names, rows.limits.T, strict=True):
            finite, known = limits[np.isfinite(limits)], ~np.isnan(limits)
            if len(finite) >= FEWEST_VALUES:
                reach = np.abs(finite).max() or 1.0
                limits = limits.clip(finite.min() - reach, finite.max() + 2 * reach)
                measured = replace(rows, values=limits, errors=0 * rows.errors)[known]
                constraints[name] = self._output(measured, last.constraints.get(name), False)[0]
        return Fits(objective, failure, constraints, rows[failed])

    def _output(self, rows: Rows, last: Belief | None, has_basin: bool) -> tuple[Fit, Mask]:
        """With the rows whose values are huge."""
        since = last.since if last and (rows.numbers >= last.since).sum() >= FEWEST_VALUES else 0.0
        if _has_new_level(rows[rows.numbers >= since]):
            since, last = rows.numbers[-c.NEW_LEVEL_AFTER], None
        used, huge = rows.numbers >= since, np.zeros(len(rows), bool)
        rows = rows[used]
        drift = _drift(rows, last)
        # The unit falls slowly, since a run that does well sees nothing but good values.
        fading = 1 - max(1, c.KEPT_ROWS / 2 / len(rows)) ** 2 / c.UNIT_MEMORY
        data, huge[used] = scaled(rows, drift, last.unit * fading if last else 0.0)
        news = self._memory.count - self._last.count
        if last is None or abs(np.log(data.unit / last.unit)) > c.RESCALED:
            centre = data.rows.points[data.values.round(9).argmin()] if has_basin else None
            last = replace(Belief.first(data.rows, drift, data.unit, centre), since=since)
            news = c.MOST_UPDATES
        fit = Fit(data, last.carried_to(data.rows, data.unit))
        return self._challenged(fit, news) if news else fit, huge

    def _challenged(self, fit: Fit, news: int) -> Fit:
        data, belief, count = fit.data, fit.belief, self._memory.count
        rows, size = data.rows, data.rows.points.shape[1]
        now = rows.steps.max()
        surprised = (np.abs(fit.surprises) > c.SURPRISE) & (rows.numbers >= self._last.count)
        suspect = belief.suspect if now - belief.suspect <= c.SUSPICION else -np.inf
        if is_new := bool(surprised.any() and suspect == -np.inf and count > c.SETTLING):
            suspect = rows.steps[surprised].min()
        latest = max(belief.regimes.starts, default=-np.inf)
        # The weights wait, or they would explain a jump away before it has been tried.
        fit = Fit(data, fit.improved(learn=not is_new))
        for _ in range(min(news, c.MOST_UPDATES) - 1):
            fit = Fit(data, fit.improved(learn=True))
        recent = [latest] if now - latest <= c.SUSPICION + size else []
        for start in sorted({*recent, suspect} - {-np.inf}):
            rivals = challenges.jumps(fit, start, self._rng)
            fit = challenges.strongest(fit, rivals, c.RIVAL_STEPS, learn=False)
        every = c.CHALLENGE_EVERY * min(1 + count // c.KEPT_ROWS, c.RAREST_CHALLENGE)
        if count % every < news and count > c.SETTLING:
            rivals = challenges.cycles(fit, self._memory.pace, self._rng)
            fit = challenges.strongest(fit, rivals, c.FRESH_STEPS, learn=True)
        if (count + every // 2) % every < news and belief.basin:
            heights = (data.values - fit.levels())[-c.SETTLING :].round(9)
            rivals = challenges.other_basin(fit, rows.points[-c.SETTLING :][heights.argmin()])
            fit = challenges.strongest(fit, rivals, c.FRESH_STEPS, learn=True)
        fit.belief = replace(fit.belief, suspect=suspect)
        return fit


def _has_new_level(rows: Rows) -> bool:
    """Whether the latest values lie together, far from all others, and are not one penalty."""
    count = c.NEW_LEVEL_AFTER
    if len(rows) < 2 * count or len(np.unique(rows.values[-count:])) < count:
        return False
    times, values = rows.times[-count:], rows.values[-count:]
    slope = (values[-1] - values[0]) / (times[-1] - times[0]) if times[-1] != times[0] else 0.0
    earlier, latest = np.split(rows.values - slope * rows.times, [-count])
    return bool(abs(latest[0] - earlier[-1]) > c.HUGE_GAP * (np.ptp(earlier) + np.ptp(latest)) > 0)


def _drift(rows: Rows, last: Belief | None) -> Drift:
    """The last fit's, unless there are so few rows that a huge value may have led it astray."""
    if last and len(rows) > c.SHORT_RUN:
        return last.drift
    fresh = floor_drift(rows.times, rows.values)
    if last is None:
        return fresh
    old, new = looseness(rows.values - np.array([last.drift.at(rows.times), fresh.at(rows.times)]))
    return fresh if old > new + c.ASTRAY else last.drift


def _handed_on(fit: Fit, ahead: Moments) -> Belief:
    belief, centre = fit.improved(learn=False), fit.centres(fit.in_time(ahead)[MOTION])
    numbers, centres = np.append(belief.numbers, np.inf), np.vstack([belief.centres, centre])
    return replace(belief, numbers=numbers, centres=centres, drift=fit.drift())
