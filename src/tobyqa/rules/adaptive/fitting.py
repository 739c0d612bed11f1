"""From the trials so far to two models: of the objective, and of where it fails."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tobyqa.arrays import Array
from tobyqa.outliers import credible
from tobyqa.rules.adaptive.surrogate import Belief, Prior, Surrogate, fit_surrogate
from tobyqa.rules.adaptive.timeline import floor_drift, looseness
from tobyqa.rules.history import History

FEWEST_VALUES = 3  # a line in time meets any two
HUGE_GAP = 20.0  # times the spread of the values below, once those are the majority
NEW_LEVEL_AFTER = 6  # different huge values in a row
MOST_UPDATES = 8
ASTRAY = 2.0  # in mean log excess: values lie e² times closer to a fresh guess at the drift
# Failures that strike anywhere give a low, level share, which must not count against any point.
RISK_FROM, RISK_WIDTH = 0.25, 0.5


@dataclass(frozen=True)
class Models:
    sound: NDArray[np.bool_]  # per trial: neither failed nor huge
    objective: Surrogate  # of the sound trials
    failure: Surrogate | None  # of all trials, as 1 or 0; None if all are sound

    def risk(self, points: Array) -> Array:
        """From 0, for a point that should be safe, to 1, for one that should fail."""
        assert self.failure is not None
        warped = self.failure.predict(points)[2] + self.failure.coefficients[0]
        share = warped / (self.failure.warp.values.max() or 1.0)
        return np.asarray(((share - RISK_FROM) / RISK_WIDTH).clip(0, 1))


def fit_models(
    history: History, prior: Prior, last: Models | None, extra_updates: int = 0
) -> Models | None:
    """Carries on from `last`, with an update for each new trial. None if there is no fit."""
    if np.isfinite(history.values).sum() < FEWEST_VALUES:
        return None
    try:
        with np.errstate(all="raise", under="ignore"):
            return _fit_models(history, prior, last, extra_updates)
    except (FloatingPointError, np.linalg.LinAlgError):  # as when values span hundreds of decades
        return fit_models(history, prior, None, extra_updates) if last else None


def _fit_models(history: History, prior: Prior, last: Models | None, extra_updates: int) -> Models:
    points, times, values = history.points, history.times, history.values
    finite = np.isfinite(values)
    belief = _first_belief(times[finite], values[finite], prior, last)
    sound = _sound(values, values - belief.drift.at(times))
    new = len(values) - (len(last.sound) if last else 0)
    updates = min(new, MOST_UPDATES) + extra_updates
    objective = fit_surrogate(points[sound], times[sound], values[sound], prior, belief, updates)
    if sound.all():
        return Models(sound, objective, None)
    timeless, failed = np.zeros(len(times)), (~sound).astype(float)
    belief = (
        last.failure.belief
        if last and last.failure
        else prior.belief(floor_drift(timeless, failed))
    )
    return Models(sound, objective, fit_surrogate(points, timeless, failed, prior, belief, updates))


def _first_belief(times: Array, values: Array, prior: Prior, last: Models | None) -> Belief:
    """The last one, unless huge values have led its drift astray."""
    guess = floor_drift(times, values)
    if last is None:
        return prior.belief(guess)
    drift = last.objective.drift()
    kept, fresh = looseness(values - np.array([drift.at(times), guess.at(times)]))
    return replace(last.objective.belief, drift=guess if kept > fresh + ASTRAY else drift)


def _sound(values: Array, corrected: Array) -> NDArray[np.bool_]:
    finite = np.isfinite(values)
    ordered, sound = np.sort(corrected[finite]), finite.copy()
    # A few values may agree by chance, so the fewer lie below a gap, the wider it must be.
    for fewest, gap in (FEWEST_VALUES, 1e8), (4, 1e3), (max(5, len(ordered) // 2), HUGE_GAP):
        if fewest < len(ordered):
            sound &= credible(np.where(corrected < ordered[fewest - 1], ordered[0], corrected), gap)
    # Huge values that keep coming, close together but not one fixed penalty, are a new level.
    since = np.flatnonzero(sound)[-1] + 1
    run = corrected[since:][finite[since:]]
    if len(np.unique(values[since:][finite[since:]])) >= NEW_LEVEL_AFTER:
        sound[since:] = finite[since:] & (np.ptp(run) < HUGE_GAP * np.ptp(corrected[sound]))
    return sound
