"""From the rows to models: of the objective, of where it fails, and of each constraint."""

from dataclasses import dataclass, replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.outliers import credible
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Mask, Record
from tobyqa.rules.adaptive.repeats import Repeats
from tobyqa.rules.adaptive.wide.cube import Cube
from tobyqa.rules.adaptive.wide.kernel import features
from tobyqa.rules.adaptive.wide.rows import Table
from tobyqa.rules.adaptive.wide.surrogate import (
    Data,
    Hyperparameters,
    Prior,
    Surrogate,
    fit_surrogate,
)
from tobyqa.rules.adaptive.wide.timeline import Drift, Timeline, floor_drift, looseness

FEWEST_VALUES = 3  # a line in time meets any two


@dataclass(frozen=True)
class Constraint:
    model: Surrogate
    limit: float  # on the model's warped scale
    met: Mask  # per row: whether its own value, corrected for drift, is within the limit

    def margins(self, points: Array) -> Array:
        """By how many standard errors each point should meet it."""
        means, errors = self.model.present(points)
        return (self.limit - means) / errors


@dataclass(frozen=True)
class Models:
    table: Table
    sound: Mask  # per row: neither failed nor huge
    objective: Surrogate  # of the sound rows
    failure: Surrogate | None  # of all rows, as 1 or 0; None if all are sound
    constraints: dict[str, Constraint]

    def risk(self, points: Array) -> Array:
        """From 0, for a point that should be safe, to 1, for one that should fail."""
        assert self.failure is not None
        warped = self.failure.predict(points)[2] + self.failure.coefficients[0]
        share = warped / (self.failure.warp.values.max() or 1.0)
        return np.asarray(((share - c.RISK_FROM) / c.RISK_WIDTH).clip(0, 1))

    def margins(self, points: Array) -> Array:
        """A row for each constraint that has a model."""
        rows = [constraint.margins(points) for constraint in self.constraints.values()]
        return np.array(rows).reshape(-1, len(points))


class Fitter:
    """A constraint that drifts against us is taken as it will stand `ahead` trials from now."""

    def __init__(self, record: Record, table: Table, cube: Cube, ahead: int = 0) -> None:
        self._then = record.latest + ahead * record.tick
        self._record, self._table, self._cube = record, table, cube

    def models(self, last: Models | None, updates: int) -> Models | None:
        """Carries on from `last`. None if there is no fit."""
        if np.isfinite(self._table.values).sum() < FEWEST_VALUES:
            return None
        try:
            with np.errstate(all="raise", under="ignore"):
                return self._models(last, updates)
        except (FloatingPointError, np.linalg.LinAlgError):  # values over hundreds of decades
            return self.models(None, c.MOST_UPDATES) if last else None

    def _models(self, last: Models | None, updates: int) -> Models:
        table, repeats = self._table, self._record.repeats
        prior = Prior(self._cube, c.BOWL)
        guess = self._guess(table.values, repeats, prior, last.objective if last else None)
        sound = _sound(table.values, table.values - guess.drift.at(table.times))
        data = self._data(table.values, sound, repeats, timed=True)
        data = replace(data, errors=table.errors[sound])
        objective = fit_surrogate(data, prior, guess, updates)
        failure = None
        if not sound.all():
            data = self._data(
                np.where(sound, 0.0, 1.0), np.ones_like(sound), Repeats(), timed=False
            )
            level = prior.first_guess(Drift(0.0, np.zeros(1), np.zeros(1)))
            guess = last.failure.guess if last and last.failure else level
            failure = fit_surrogate(data, prior, guess, updates)
        constraints = {}
        for name in self._record.constraints:
            before = last.constraints[name].model if last and name in last.constraints else None
            if constraint := self._constraint(name, before, updates):
                constraints[name] = constraint
        return Models(table, sound, objective, failure, constraints)

    def _constraint(self, name: str, last: Surrogate | None, updates: int) -> Constraint | None:
        values = constraint_values(self._record, self._table, name)
        finite = values[np.isfinite(values)]
        if len(finite) < FEWEST_VALUES:
            return None
        reach = np.abs(finite).max() or 1.0
        values = values.clip(finite.min() - reach, finite.max() + 2 * reach)
        prior, known = Prior(self._cube, 0.0), ~np.isnan(values)
        repeats = self._record.constraint_repeats.get(name, Repeats())
        guess = self._guess(values, repeats, prior, last)
        data = self._data(values, known, repeats, timed=True)
        model = fit_surrogate(data, prior, guess, updates if last else c.MOST_UPDATES)
        # Where 0 stands for "met", as in max(0, g) or a flag, the border lies above it.
        breaches = values[values > 0]
        border = breaches.min(initial=2 * reach) / 2 if (values == 0).sum() > 1 else 0.0
        limit = model.warp.apply(border - max(map(model.level, (self._record.latest, self._then))))
        if (capped := model.warp.values[model.warp.capped & (data.values > 0)]).size:
            limit = min(limit, 0.9 * capped.min())
        met = known.copy()
        met[known] = model.warp.values <= limit + 1e-9
        return Constraint(model, limit, met)

    def _data(self, values: Array, rows: Mask, repeats: Repeats, timed: bool) -> Data:
        table = self._table
        ranks = table.ranks[rows] if timed and not repeats.exact else None
        return Data(
            features(table.points[rows]),
            Timeline(table.times[rows], ranks, table.total),
            values[rows],
            table.weights[rows],
            np.zeros(rows.sum()),
            table.twins[np.ix_(rows, rows)],
            table.single[rows] & (table.has_outliers and not repeats.exact),
            repeats,
        )

    def _guess(
        self, values: Array, repeats: Repeats, prior: Prior, last: Surrogate | None
    ) -> Hyperparameters:
        """The last one, unless huge values have led its drift astray."""
        finite = np.isfinite(values)
        times, values = self._table.times[finite], values[finite]
        if repeats.exact:
            fresh = Drift(repeats.slope, times[:1], np.zeros(1))
            return replace(last.guess, drift=fresh) if last else prior.first_guess(fresh)
        fresh = floor_drift(times, values)
        if last is None:
            return prior.first_guess(fresh)
        drift = last.drift()
        if last.data.repeats.exact:  # its weights left no room for noise
            return prior.first_guess(drift)
        old, new = looseness(values - np.array([drift.at(times), fresh.at(times)]))
        return replace(last.guess, drift=fresh if old > new + c.ASTRAY else drift)


def constraint_values(record: Record, table: Table, name: str) -> Array:
    """Per row; NaN where it was not measured."""
    known = record.constraints[name]
    measured = [[known[i] for i in row.members if i in known] for row in table.rows]
    return np.array([sum(values) / len(values) if values else np.nan for values in measured])


def _sound(values: Array, corrected: Array) -> Mask:
    finite = np.isfinite(values)
    ordered, sound = np.sort(corrected[finite]), finite.copy()
    # A few values may agree by chance, so the fewer lie below a gap, the wider it must be.
    for fewest, gap in (FEWEST_VALUES, 1e8), (4, 1e3), (max(5, len(ordered) // 2), c.HUGE_GAP):
        if fewest < len(ordered):
            sound &= credible(np.where(corrected < ordered[fewest - 1], ordered[0], corrected), gap)
    # Huge values that keep coming, close together but not one fixed penalty, are a new level.
    since = np.flatnonzero(sound)[-1] + 1
    run = corrected[since:][finite[since:]]
    if len(np.unique(values[since:][finite[since:]])) >= c.NEW_LEVEL_AFTER:
        sound[since:] = finite[since:] & (np.ptp(run) < c.HUGE_GAP * np.ptp(corrected[sound]))
    return sound
