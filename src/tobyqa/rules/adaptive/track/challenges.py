"""Changes of belief that no small step would reach: a jump, a return, a cycle, another basin.

Each is fitted as a rival, and takes over if it has the greater evidence.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.track import covariance as k
from tobyqa.rules.adaptive.track.belief import Belief
from tobyqa.rules.adaptive.track.fit import Fit, refined


def strongest(fit: Fit, rivals: Iterator[Belief], steps: int, learn: bool) -> Fit:
    fits = [fit, *(refined(fit.data, rival, steps, learn) for rival in rivals)]
    return max(fits, key=lambda each: round(each.evidence, 5)) if len(fits) > 1 else fit


def jumps(fit: Fit, start: float, rng: np.random.Generator) -> Iterator[Belief]:
    """From the step `start` on: no jump, one of the level, a return, or a new regime."""
    belief, rows = fit.belief, fit.data.rows
    after, earlier = rows.steps >= start, belief.regimes.before(start)
    if after.all() or not after.any():
        return
    labels = earlier.at(rows.steps[~after])
    order = rows.steps[~after].argsort(kind="stable")
    lasts = dict(zip(labels[order].tolist(), np.flatnonzero(~after)[order], strict=True))
    last = lasts.pop(earlier.labels[-1], None)
    if last is None:
        return

    def moved(label: int | None, centre: Array) -> Belief:
        regimes = earlier if label is None else earlier.then(start, label)
        centres = np.where(after[:, None], centre, belief.centres)
        return replace(belief, regimes=regimes, centres=centres)

    stayed = moved(earlier.labels[-1], belief.centres[last])
    if after.sum() > 1 and stayed.regimes != belief.regimes:
        yield stayed
    if earlier != belief.regimes:
        yield moved(None, belief.centres[last])
    basin, points = belief.basin, rows.points[after]
    if basin is None:
        yield moved(max(earlier.labels) + 1, belief.centres[last])
        return
    # The floor of the basin just before the jump, which a move is taken to leave as it was.
    before = np.flatnonzero(~after)[order[-4:]]
    heights = fit.data.values - fit.data.effects(rows.times) @ fit.coefficients
    floor = np.median(heights[before] - basin.heights(rows.points[before] - belief.centres[before]))
    noise = fit.covariance.weights[k.NOISE]

    def misfits(centres: Array) -> Array:
        expected = basin.heights(points - centres[:, None])
        variances = noise + (c.MOVE_DOUBT * (0.3 + expected)) ** 2
        squares = (heights[after] - floor - expected) ** 2 / variances + np.log(variances)
        return np.asarray(squares.sum(1) + ((centres - 0.5) ** 2).sum(1) / c.CENTRE_SD**2).round(7)

    if lasts:
        known = belief.centres[[*lasts.values()]]
        best = misfits(known).argmin()
        if (back := moved([*lasts][best], known[best])).regimes != belief.regimes:
            yield back
    centres = np.vstack([belief.centres[after][-1], points, rng.random((200, points.shape[1]))])
    for spread in 0.12, 0.06, 0.03:
        leaders = centres[misfits(centres).argsort(kind="stable")[:5]]
        near = np.repeat(leaders, 20, axis=0) + spread * rng.standard_normal((100, len(points.T)))
        centres = np.vstack([leaders, near])
    yield moved(max(earlier.labels) + 1, centres[misfits(centres).argmin()])


def cycles(fit: Fit, pace: float, rng: np.random.Generator) -> Iterator[Belief]:
    """The frequency at which the level, the slope or the centre most clearly swings, or none."""
    belief, rows, count = fit.belief, fit.data.rows, len(fit.data.rows)
    if belief.frequency:
        yield replace(belief, frequency=0.0)
    if not fit.data.span:
        return
    # Old rows are sparse, so each search takes a random reach and has the resolution for it.
    reach = min(fit.data.span, pace * c.CYCLE_REACH * 2 ** rng.exponential(1.5))
    turns = np.arange(c.FEWEST_CYCLES, min(reach / pace / c.SHORTEST_PERIOD, c.MOST_CYCLES), 0.2)
    if not turns.size:
        return
    frequencies = 2 * np.pi * turns / reach
    ages = fit.data.now - rows.times
    phases, recent = frequencies[:, None] * ages, ages <= reach * (1 + 1e-9)
    waves = np.stack([np.cos(phases), np.sin(phases)], axis=1) * recent
    moving = fit.sites.motion if belief.basin else fit.sites.slope
    moving = moving[:, (-(moving**2).sum(axis=0)).round(7).argsort(kind="stable")[:8]]
    patterns = c.CYCLE_SWING * np.column_stack([moving, np.ones(count)]).T
    columns = (waves[:, :, None] * patterns).reshape(len(turns), -1, count)
    solved = (columns.reshape(-1, count) @ fit.inverse[:count, :count]).reshape(columns.shape)
    information = solved @ columns.swapaxes(1, 2) + np.eye(columns.shape[1])
    scores = columns @ fit.multipliers
    gains = (scores * np.linalg.solve(information, scores[..., None])[..., 0]).sum(axis=1)
    gains = (gains - np.linalg.slogdet(information)[1]).round(5) / 2
    if gains.max() > c.CYCLE_HINT:
        names = "centre_cycle", "level_cycle", "cycling", "centre_glide", "centre_walk", "changing"
        usual = {name: c.TRACK_PRIORS[name][0] for name in names}
        yield replace(belief.weighted(**usual), frequency=float(frequencies[gains.argmax()]))


def other_basin(fit: Fit, centre: Array) -> Iterator[Belief]:
    """A fresh start, with the basin at rest at `centre`."""
    belief, rows = fit.belief, fit.data.rows
    fresh = Belief.first(rows, belief.drift, belief.unit, centre)
    yield replace(fresh, centres=centre[None], since=belief.since).carried_to(rows, belief.unit)
