"""Which trial the wide phase holds best, what it recommends, and what it expects there."""

from dataclasses import dataclass

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.confirmation import Confirmation, blend
from tobyqa.rules.adaptive.record import Indices, Mask, Record
from tobyqa.rules.adaptive.wide.acquisition import Acquisition
from tobyqa.rules.adaptive.wide.cube import Cube
from tobyqa.rules.adaptive.wide.fitting import Models, constraint_values
from tobyqa.rules.adaptive.wide.rows import Table
from tobyqa.rules.adaptive.wide.surrogate import Surrogate
from tobyqa.rules.base import Estimate


@dataclass(frozen=True)
class Posterior:
    """A surrogate in the objective's own units, at the time `now`."""

    model: Surrogate
    cube: Cube
    now: float

    def predict(self, points: Array) -> tuple[Array, Array]:
        values, errors, _ = self._unwarped(self.cube.into(points))
        return values, errors

    def compare(self, points: Array, reference: Array) -> tuple[Array, Array]:
        rows = self.cube.into(np.vstack([points, reference]))
        values, errors, slopes = self._unwarped(rows)
        shared = slopes * slopes[-1] * self.model.covariances(rows, rows[-1])
        variances = np.maximum(errors**2 + errors[-1] ** 2 - 2 * shared, 0)
        return values[:-1] - values[-1], np.sqrt(variances[:-1])

    def _unwarped(self, rows: Array) -> tuple[Array, Array, Array]:
        model = self.model
        means, errors = model.present(rows)
        scatter = model.noise / model.data.weights[model.fitted.argmin()]
        values, slopes = model.warp.undo(np.minimum(means, model.warp.values.max()), scatter)
        return values + model.level(self.now), errors * slopes, slopes


def breaches(record: Record, table: Table) -> Array:
    """Per row, the most by which a constraint was missed: 0 if none was, inf if one is unknown."""
    values = [constraint_values(record, table, name) for name in record.constraints]
    return np.nan_to_num(np.max([0 * table.times, *values], axis=0), nan=np.inf, posinf=np.inf)


def rank(record: Record, models: Models) -> tuple[Indices, Mask]:
    """The sound rows from best to worst, and which of them are feasible.

    First come those that are surely feasible, then those that were measured so, then the rest.
    """
    table, sound, model = models.table, models.sound, models.objective
    scores = model.warp.values.round(13) if record.repeats.exact else model.fitted.round(9)
    missed = breaches(record, table)[sound]
    feasible, doubt = missed == 0, np.zeros(len(scores))
    for constraint in models.constraints.values():
        margins, repeats = constraint.margins(table.points[sound]), constraint.model.data.repeats
        is_noisy = repeats.freedom and not repeats.on_a_line
        feasible &= margins > -c.SURE if is_noisy else (margins > 0) | constraint.met[sound]
        if not repeats.exact:
            doubt = np.maximum(doubt, c.SURE - margins)
    unfit = ~table.eligible[sound] | (table.errors[sound] > 0)
    return np.lexsort([scores, doubt.round(6), missed, ~feasible, unfit]), feasible & ~unfit


def recommend(
    record: Record, models: Models, cube: Cube, ranking: Indices, may_move: bool = True
) -> Array:
    moved = _untried_answer(record, models, cube, ranking) if may_move else None
    if moved is None:
        return np.array(record.history.points[models.table.indices[models.sound][ranking[0]]])
    return np.array(cube.out_of(moved[None])[0])


def modelled_estimate(
    record: Record, models: Models, cube: Cube, confirmation: Confirmation | None, may_move: bool
) -> Estimate:
    model, history = models.objective, record.history
    ranking, feasible = rank(record, models)
    indices, drift = models.table.indices[models.sound], model.drift()
    offsets = drift.at(history.times) - drift.at(np.array(record.latest))
    posterior = Posterior(model, cube, record.latest)
    point, visits = recommend(record, models, cube, ranking, may_move), indices[:0]
    if confirmation and not record.repeats.exact:
        rows = np.flatnonzero(record.sites[indices] == record.site(confirmation.point))
        stray = np.maximum(model.strays[rows], 0).min(initial=1e100) / model.warp.gain
        lead, doubt = posterior.compare(confirmation.point[None], point)
        is_safe = not record.constraints or ranking[0] in rows
        if is_safe and lead[0] + stray <= c.RETRACT * doubt[0]:
            point, visits = (
                confirmation.point.copy(),
                np.intersect1d(confirmation.visits(record), indices),
            )
    if record.repeats.exact:
        value, error = record.exact_value(indices[ranking[0]])
    else:
        value, error = (float(part[0]) for part in posterior.predict(point[None]))
        measured = history.values[visits] - offsets[visits]
        has_outliers = models.table.has_outliers or np.count_nonzero(model.strays) > 1
        value, error = blend(value, error, measured, _noise(model), bool(has_outliers))
    is_feasible = bool(feasible[ranking[0]])
    return Estimate(
        point, value, drift.slope, model.slope_error(), offsets, error, is_feasible, posterior
    )


def plain_estimate(record: Record, table: Table) -> Estimate:
    """The best trial, for when there is too little to fit."""
    missed = breaches(record, table)
    unfit = ~table.eligible | np.isnan(table.values) | (table.errors > 0)
    best = np.lexsort([table.values, missed, unfit])[0]
    point, offsets = record.history.points[table.indices[best]].copy(), np.zeros(len(record))
    return Estimate(point, table.values[best], 0.0, np.inf, offsets, feasible=not missed[best])


def _noise(model: Surrogate) -> float:
    """Of one value. A fit to few trials takes some noise for shape or drift; repeats cannot."""
    repeats, fitted = model.data.repeats, model.noise_at_best
    pooled = c.NOISE_FREEDOM + repeats.freedom * min(repeats.scatter / fitted, 3.0) ** 2
    share = pooled / (c.NOISE_FREEDOM + repeats.freedom) + model.wander / model.noise / 3
    return float(fitted * np.sqrt(max(share, 1.0)))


def _untried_answer(record: Record, models: Models, cube: Cube, ranking: Indices) -> Array | None:
    """The best trial, moved as far as the model is fairly sure that moving helps.

    Nothing checks this move, so it may risk no more than the noise that repeats have measured.
    And where a trial has failed, diverged or broken a constraint, so may any point close by.
    """
    model, repeats = models.objective, record.repeats
    hazards = models.failure or model.warp.capped.any() or record.constraints
    if hazards or repeats.exact or (not repeats.freedom and model.misfit > c.SMOOTH):
        return None
    acquisition = Acquisition(models, ranking, np.empty(0))
    allowed = c.RISKED * repeats.scatter * model.warp.gains[acquisition.best]
    caution = c.CAUTION * min(c.SHORT_RUN / len(record), 1.0) ** 0.5

    def score(rows: Array) -> Array:
        mean, deviation = acquisition.contrast(rows)
        is_risky = mean + c.RISKED * deviation > allowed + 1e-4
        return mean + caution * deviation + is_risky * (np.abs(mean) + deviation)

    rng = np.random.default_rng(0)  # drawing from the rules' own would change later trials
    found: Array = cube.search(score, acquisition.leaders, 4, rng)[1][0]
    return None if cube.among(found[None], acquisition.leaders[:1])[0] else found
