"""What a descent holds to be the minimum, and what the trials themselves say against it."""

from dataclasses import dataclass

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.local.descent import Descent
from tobyqa.rules.adaptive.local.levels import Levels


@dataclass(frozen=True, eq=False)
class Candidate:
    """Its value has the drift taken out, so that it stays true as time passes."""

    point: Array
    corrected: float
    error: float


@dataclass(frozen=True, eq=False)
class Drift:
    """What a descent makes of time, in the user's units."""

    levels: Array  # per observation
    slope: float
    slope_error: float
    noise: float  # standard deviation of one value


def assess(descent: Descent, levels: Levels) -> tuple[Candidate, Drift]:
    """The descent must have members. Changes nothing."""
    window = descent.window
    try:
        fit = descent.fit()
        move = descent.answer(fit) if fit else None
    except np.linalg.LinAlgError:
        fit = move = None
    if fit and move:
        sample, (course, slope), unit = fit.sample, window.drift(fit), fit.shape.unit
        point, change = move.point, unit * move.mean
        slope_error, noise = (
            c.SLOPE_ERROR_FACTOR * unit * fit.drift_error() / sample.tick,
            unit * fit.white**0.5,
        )
        error = unit * np.sqrt(fit.forecast()[1] - fit.white + move.variance)
    else:
        sample = window.sample()
        course, slope = sample.plain(0.0, levels.history.times[sample.members]), sample.drift
        point, change = sample.points[sample.heights.argmin()], 0.0
        slope_error, noise, error = np.inf, 0.0, np.inf
    known = levels.anchored(sample.members, course)
    every_level = levels.all_levels(sample.members, known, slope)
    return (
        Candidate(point, float(course[0] - known[0] + change), float(error)),
        Drift(every_level, slope, float(slope_error), float(noise)),
    )


def rival(
    candidate: Candidate, levels: Levels, drift: Drift, among: int
) -> tuple[Candidate, bool] | None:
    """The best of the latest trials, if it beats the candidate by more than noise and drift
    explain; and whether a fresh repeat has borne that out. Old values may be out of date.

    A point counts as its worst visit, so that luck alone makes no rival.
    """
    record = levels.record
    corrected = record.history.values - drift.levels
    changes = [corrected[pair.second] - corrected[pair.first] for pair in record.repeats.pairs]
    scatter = max(drift.noise, np.hypot.reduce(changes, initial=0) / np.sqrt(2 * len(changes) or 1))
    below = corrected < candidate.corrected - c.RIVAL_SCORE * scatter
    if not below.any():
        return None
    worst = np.full(len(record), -np.inf)
    np.maximum.at(worst, record.sites, np.where(below, corrected, np.inf))
    sites = record.sites[-among:]
    site = sites[worst[sites].argmin()]
    point, visits = record.history.points[site], np.flatnonzero(record.sites == site)
    if not np.isfinite(worst[site]) or np.array_equal(point, candidate.point):
        return None
    is_borne_out = len(visits) > 1 and visits[-1] >= len(record) - c.FRESH
    return Candidate(point.copy(), float(corrected[visits[-1]]), float(scatter)), bool(is_borne_out)
