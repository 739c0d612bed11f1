"""What the trials' intermediate reports show: their drift, and the way to the final value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from tobyqa.arrays import Array
from tobyqa.optuna.regression import Term, regress
from tobyqa.search import Pending, Plan, Search
from tobyqa.summary import Summary

NEIGHBOURS = 40  # the completed trials nearest in time, which keeps the cost flat
LIKELY, UNLIKELY, RARE = 0.5, 0.1, 0.01  # prior chances of the terms
EXACT, CONVINCING = 1e-4, 4  # an error so small, from so many completed trials, is none
HUGE = 1000  # a value so many times farther from the best than most is a penalty, or diverged
RANK_KEPT = 0.75  # a trial behind all others ends at best at their upper quartile
CURVATURE = 0.5  # the variance grows by this share for each spread beyond the completed reports


@dataclass(frozen=True, eq=False)
class Curve:
    """A trial's finite reports."""

    placed: Pending
    time: float
    steps: Array
    reports: Array
    final: float  # NaN unless it completed

    def at(self, step: float) -> float:
        return float(np.interp(step, self.steps, self.reports))


class Inferred(NamedTuple):
    """A final value, NaN if nothing tells it, and its standard error."""

    value: float
    error: float = 0.0
    hope: float = 0.0  # the error on the better side alone, which is what draws a search


class Reports:
    """Every trial reports at the earliest step that prunes, so the drift there is measured and not
    inferred. A search of its own, which proposes nothing, tells that drift from the parameters.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, self._sign = plan, -1.0 if plan.maximize else 1.0
        self.curves: dict[int, Curve] = {}
        self.completed: list[Curve] = []
        self._earliest = math.inf  # of the steps at which a trial was pruned
        self._searches: dict[float, tuple[Search, int]] = {}  # by step, with the curves it has seen

    def add(self, trial: FrozenTrial, placed: Pending, time: float) -> None:
        reports = sorted(p for p in trial.intermediate_values.items() if math.isfinite(p[1]))
        if not reports or placed.point is None or trial.state == TrialState.FAIL:
            return
        final = trial.value if trial.state == TrialState.COMPLETE else None
        steps, values = np.array(reports).T
        curve = Curve(placed, time, steps, values, math.nan if final is None else final)
        self.curves[trial.number] = curve
        if math.isfinite(curve.final):
            self.completed.append(curve)
        elif trial.state == TrialState.PRUNED:
            self._earliest = min(self._earliest, steps[-1])

    def final_value(self, trial: FrozenTrial) -> Inferred:
        """What a pruned trial would have ended at."""
        curve = self.curves.get(trial.number)
        if curve is None or curve.steps[-1] != trial.last_step:
            return Inferred(math.nan)
        step, report = curve.steps[-1], curve.reports[-1]
        others = self._credible_near(curve.time, step)
        if len(others) < 2:
            return Inferred(math.nan)
        finals = np.array([each.final for each in others])
        (change,), (error,) = self._change(others, finals, [curve], step, self._earliest)
        reports = np.array([each.at(step) for each in others])
        beyond = max(report - reports.max(), reports.min() - report, 0)
        beyond /= np.append(reports, report).std() or np.inf
        if len(others) >= CONVINCING and error < EXACT * finals.std():
            return Inferred(float(report + change))  # as at its last step: it may be the answer
        error *= math.sqrt(1 + CURVATURE * beyond)
        return self._held_back(float(report + change), float(error), curve, others)

    def levels(self, first: float, step: float, times: Array) -> tuple[Array, float]:
        """The drift of the reports at `step` at these times, and the standard error of its rate.

        It is the drift at the step `first`, plus what the completed trials show to come later.
        """
        levels, error = self._levels(first, times)
        others = self._credible_near(times.max(), step)
        if step > first and len(others) > 2:
            model, ends = others[-1], np.array([times.min(), times.max()])
            rises = self._levels(first, ends)[0] - self._levels(first, np.array(model.time))[0]
            twins = [
                replace(model, time=time, reports=model.reports + rise)
                for time, rise in zip(ends, rises, strict=True)
            ]
            later = np.array([each.at(step) for each in others])
            levels += np.interp(times, ends, self._change(others, later, twins, first, first)[0])
        return levels, error

    def _held_back(self, value: float, error: float, curve: Curve, others: list[Curve]) -> Inferred:
        """A trial that was behind most completed ones, drift apart, is taken to end behind too.

        A few curves can suggest that a bad start ends well. The search would then go where every
        trial is pruned, and no result would ever correct it.
        """
        step, sign = curve.steps[-1], self._sign
        rows = [(each.at(step), each.reports[-1], each.final, each.time) for each in others]
        reports, lasts, finals, times = np.array(rows).T
        levels = self._levels(self._earliest, np.append(times, curve.time))[0]
        since = levels[-1] - levels[:-1]
        behind = np.mean(sign * (reports + since) < sign * curve.reports[-1])
        if behind < 0.5:
            return Inferred(value, error, error)
        unit = finals.std() / lasts.std() if lasts.std() else 1.0  # 1 unless the metrics differ
        losses = sign * (finals + unit * since)
        loss = max(sign * value, float(np.quantile(losses, RANK_KEPT * behind)))
        return Inferred(sign * loss, error, min(error, float(loss - losses.min()) / 2) or error)

    def _credible_near(self, time: float, step: float) -> list[Curve]:
        curves = sorted(self.completed, key=lambda each: abs(each.time - time))[:NEIGHBOURS]
        if not curves:
            return []
        losses = self._sign * np.array([(each.at(step), each.final) for each in curves])
        # Not by a gap above the best few, which may be repeats of one point.
        best, most = np.quantile(losses, [0, 0.8], axis=0, method="lower")
        kept = ((losses - best <= HUGE * (most - best)) | (most == best)).all(axis=1)
        return [curve for curve, keep in zip(curves, kept, strict=True) if keep]

    def _change(
        self, known: list[Curve], later: Array, queries: Sequence[Curve], step: float, first: float
    ) -> tuple[Array, Array]:
        """How far the queries go from their report at `step`, as the known curves went to `later`.

        Until the trials show otherwise, the later value moves one for one with the report.
        """
        curves, count = [*known, *queries], len(known)
        reports, times = np.array([(each.at(step), each.time) for each in curves]).T
        progress = reports - [each.at((each.steps[0] + step) // 2) for each in curves]
        points = np.array([each.placed.point for each in curves])
        changes = later - reports[:count]
        spread = min(changes.std(), later.std()) or 1e-6 * (np.abs(reports).max() or 1)
        slope = max(1.0, later.std() / (reports.std() or np.inf))
        distances = ((points[:, None] - points) ** 2).sum(axis=2)
        terms = [
            Term.line(reports - self._levels(first, times)[0], slope, LIKELY),
            Term.line(reports, slope, UNLIKELY),  # where drift is scaled along with the rest
            Term.line(progress, 1.0, 1.0),
            Term.line(times, 2 * spread / (np.ptp(times) or 1), UNLIKELY),
            Term.line(times, spread / (times[:count].std() or np.inf), RARE),  # a steep one
            Term(4 * spread**2 * np.exp(-distances / (distances.mean() or 1)), LIKELY),
        ]
        return regress(terms, changes, spread)

    def _levels(self, step: float, times: Array) -> tuple[Array, float]:
        if (summary := self._summary(step)) is None:
            return np.zeros_like(times), 0.0
        known = np.array([trial.time for trial in summary.trials])
        order, within = known.argsort(), times.clip(known.min(), known.max())
        levels = np.interp(within, known[order], summary.offsets[order])
        return levels + summary.drift * (times - within), summary.drift_error

    def _summary(self, step: float) -> Summary | None:
        search, seen = self._searches.get(step) or (Search(self._plan), 0)
        for number, curve in list(self.curves.items())[seen:]:
            if curve.steps[-1] >= step:
                search.open(replace(curve.placed, proposal=None))
                search.close(number, curve.at(step), curve.time)
        self._searches[step] = search, len(self.curves)
        return search.summary() if search.has_value else None
