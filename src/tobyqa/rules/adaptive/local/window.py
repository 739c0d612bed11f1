"""The observations that one descent fits: a bounded number, so that a turn's cost stays flat."""

from collections import deque
from dataclasses import replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.local import terms as term
from tobyqa.rules.adaptive.local.levels import Levels, Sample
from tobyqa.rules.adaptive.local.model import Fit
from tobyqa.rules.adaptive.local.terms import Shape, lengths
from tobyqa.rules.adaptive.record import Indices
from tobyqa.rules.adaptive.repeats import most_variance

TIME_TERMS = [term.NOISE, term.WALK, term.WAVE, term.MOVING]


class Window:
    def __init__(self, levels: Levels, n: int, radius: float) -> None:
        self.levels, self.record, self.radius = levels, levels.record, radius
        coefficients = (n + 1) * (n + 2) // 2  # of a quadratic
        wanted = max(min(4 * coefficients, c.USUAL_MEMORY), min(coefficients + n, c.MOST_MEMORY))
        self.memory = max(wanted, c.LEAST_MEMORY, 3 * n)
        self.members: list[int] = []
        self.inherited = False  # whether most members were proposed by someone else
        self.placed = False  # whether the start is known to be a better guess than any of those
        self._failures: deque[int] = deque(maxlen=30)
        self.setbacks = 0  # evaluations in a row that failed or were huge
        self.first = self._repeated = len(self.record)  # the index of its first observation

    def add(self, index: int, failed: bool = False) -> None:
        (self._failures if failed else self.members).append(index)

    def inherit(self, count: int) -> None:
        """Take the record's first observations, which another phase made about a known start."""
        for index in range(count):
            self.add(index, bool(np.isnan(self.record.history.values[index])))
        self.first = 0
        self.inherited = self.placed = count > 0
        self._repeated = count

    def sample(self, unit: float = 0.0, centre: Array | None = None) -> Sample:
        """Of a flood of results from elsewhere, the latest and those nearest to `centre`."""
        sample = self.levels.sample(np.array(self.members), unit)
        if len(sample.members) <= 2 * self.memory:
            return sample
        gaps = sample.heights if centre is None else lengths(sample.points - centre)
        nearest = sample.members[np.argsort(gaps, kind="stable")[: self.memory]]
        return self.levels.sample(np.union1d(nearest, sample.members[-c.PROTECTED :]), unit)

    def fit(self, centre: Array, shape: Shape | None) -> Fit | None:
        """Without a shape, one is learned first. None if the values show none."""
        if not self.members:
            return None
        if shape is not None:
            return _robust_fit(self.sample(shape.unit, centre), centre, shape)
        seeking = self.inherited and not self.placed
        if seeking:
            sample = self.sample()
            centre = sample.points[sample.heights.argmin()]
        sample = self.sample(0.0, centre)
        heights = sample.heights[sample.heights > 64 * sample.rounding]
        if len(sample.members) < 3 or not heights.size:
            return None
        spans = lengths(sample.points - centre)
        radius = np.median(spans[spans > 0]) if self.inherited and spans.any() else self.radius
        unit = float(np.median(heights))
        shape = Shape(np.diag(self._steepness(sample, centre, unit)) / radius, unit)
        for lesson in range(c.FIRST_LESSONS * (1 + self.inherited)):
            fit = Fit(sample, centre, shape)
            shape = fit.learn(shape.metric)[0]
            if seeking and lesson == c.FIRST_LESSONS:  # the drift is known better by now
                centre = sample.points[(sample.values / shape.unit - fit.centre_values()).argmin()]
        return _robust_fit(sample, centre, shape)

    def _steepness(self, sample: Sample, centre: Array, unit: float) -> Array:
        """How much to shorten each axis, if all probes along it, huge ones too, rose steeply."""
        history, members = self.record.history, self.members[-2 * self.memory :]
        rises = (history.values[members] - sample.plain(0.0, history.times[members])) / unit
        moved = history.points[members] != centre
        along = moved & (moved.sum(axis=1, keepdims=True) == 1)
        least = np.where(along, rises[:, None], np.inf).min(axis=0)
        factors: Array = np.clip(np.where(along.sum(axis=0) > 1, least / 10, 1), 1, 1e6) ** 0.4
        return factors

    def drift(self, fit: Fit) -> tuple[Array, float]:
        """The centre's value at each member's time, and its slope in time, in the user's units."""
        sample, unit = fit.sample, fit.shape.unit
        course = sample.plain(unit * fit.centre_values(), self.record.history.times[sample.members])
        return course, sample.drift + unit * fit.drift / sample.tick

    def adopt(self, fit: Fit) -> None:
        """Take the fit's view of the drift, and of which values are huge."""
        members = fit.sample.members
        if len(members) < len(self.members) <= 2 * self.memory:
            self._failures.extend(np.setdiff1d(self.members, members).tolist())
        self.members = members.tolist()
        self.setbacks = sum(index > self.members[-1] for index in self._failures)
        course, drift = self.drift(fit)
        self.levels.adopt(fit.sample, self.levels.anchored(members, course), drift)

    def trim(self, sample: Sample, worth: Array) -> None:
        """Drop the members that are very old, or that tell least about the gradient."""
        if (surplus := len(self.members) - self.memory) > 0:
            since = len(self.record) - sample.members
            worth = np.where(since > 4 * self.memory, -1.0, worth)
            worth[-c.PROTECTED :] = np.inf
            kept: Indices = np.delete(sample.members, np.argsort(worth, kind="stable")[:surplus])
            self.members = kept.tolist()

    def safe(self, points: Array, daring: float = 1.0) -> Array:
        """The points less than `daring` times as far from a member as from any recent failure."""
        if not self._failures:
            return points
        known = self.record.history.points
        gaps = [
            _nearest(points, known[list(indices)]) for indices in (self.members, self._failures)
        ]
        found: Array = points[gaps[0] < daring**2 * gaps[1]]
        return found

    def near_failure(self, fit: Fit, point: Array, reach: float) -> bool:
        offsets = (self.record.history.points[list(self._failures)] - point) @ fit.shape.metric
        return bool((lengths(offsets) < 4 * reach).any())

    def due_repeat(self, noisy: bool) -> list[Array]:
        """Now and then, the point that was the latest at the last such time."""
        if len(self.record) - self._repeated <= c.REPEAT_GAPS[bool(noisy)]:
            return []
        index = max((i for i in self.members if i < self._repeated), default=self.members[-1])
        self._repeated = len(self.record)
        return [self.record.history.points[index].copy()]

    def within_scatter(self, shape: Shape, reach: float) -> Array:
        """The weights, with noise and drift held to what repeats allow.

        The likelihood alone may take a poor fit for noise. Probes then stay far apart to beat that
        noise, the fit stays poor, and the descent stalls.
        """
        weights = shape.weights.copy()
        repeats = self.record.repeats
        if (most := most_variance(repeats.scatter, repeats.freedom, shape.unit)) < np.inf:
            limits = most * np.array([1, 0.2, 30, reach**-2]) + 1e-200
            least = 1e-12 * np.minimum(limits, 1.0)  # so that they can recover if noise sets in
            weights[TIME_TERMS] = np.clip(weights[TIME_TERMS], least, limits)
        return weights


def _robust_fit(sample: Sample, centre: Array, shape: Shape) -> Fit:
    """One outlier drags its neighbours' fits with it, so the loudest is discounted first."""
    fit = Fit(sample, centre, shape)
    for _ in range(c.OUTLIER_REFITS):
        likely = fit.likely_inflation()
        ratios = likely / sample.inflation
        if ratios.max() < 2 and ratios.min() > 0.1:
            break
        inflation = np.where(
            ratios < max(ratios.max() / 2, 1), np.minimum(likely, sample.inflation), likely
        )
        sample = replace(sample, inflation=inflation)
        fit = Fit(sample, centre, shape)
    return fit


def _nearest(points: Array, others: Array) -> Array:
    """The squared distance from each point to the nearest of `others`."""
    origin = points[:1].sum(axis=0)  # measuring from among the points keeps small distances exact
    points, others = points - origin, others - origin
    squares = lengths(points)[:, None] ** 2 + lengths(others) ** 2 - 2 * points @ others.T
    found: Array = squares.min(axis=1)
    return found
