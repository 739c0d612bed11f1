"""Where to evaluate next, and what to recommend."""

from collections.abc import Callable

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.track.forecast import Forecast, Joint
from tobyqa.rules.adaptive.track.learning import Fits
from tobyqa.rules.adaptive.track.memory import Moments, Rows, crowding
from tobyqa.rules.adaptive.wide.acquisition import LOGISTIC
from tobyqa.rules.adaptive.wide.cube import Cube

GRID = 2.0**-18  # the centre is rounded to this, so that drift cannot change its last digits


class Outlook:
    """All the fits at one moment. Costs are in the unit of the objective's fit."""

    def __init__(self, fits: Fits, at: Moments, cube: Cube, rng: np.random.Generator) -> None:
        self._fits, self._cube, self._rng = fits, cube, rng
        self.objective = Forecast(fits.objective, at, cube.is_option)
        self._failure = Forecast(fits.failure, at, cube.is_option) if fits.failure else None
        self._constraints = [
            (Forecast(fit, at, cube.is_option), _border(fit.data.rows.values))
            for fit in fits.constraints.values()
        ]

    def margins(self, points: Array) -> Array:
        """A row for each constraint: by how many standard errors each point should meet it."""
        found = [(border, *each.predict(points)) for each, border in self._constraints]
        margins = [(border - means) / errors for border, means, errors in found]
        return np.array(margins).reshape(-1, len(points))

    def costs(self, points: Array) -> Array:
        return np.asarray(self.objective.means(points) + self._hazards(points)).round(9)

    def best(self) -> Array:
        point = self._leaders()[0]
        for radii in c.NEAR_RADII, c.NEAR_RADII / 2, c.NEAR_RADII / 5:
            point = self._polished(point, radii)
        return point

    def next_point(self, pending: Array, patience: float) -> Array:
        """The least expected loss now, less what its result should save on the trials after it."""
        leaders = self._leaders()
        best = self._polished(leaders[0], c.NEAR_RADII[::2])
        score = self._net_cost(best, pending, patience)
        near = np.vstack([self._about(best, c.NEAR_RADII), leaders])
        leaders = np.vstack([near[score(near).argmin()], best, leaders[1:-1]])
        found: Array = self._cube.search(score, leaders, 1, self._rng)[1][0]
        return found

    def scout(self, rows: Rows) -> Array:
        """A point in a region that has long had no trial, whatever the model holds against it."""
        points, ages = self._inner(c.SCOUT_DRAWS), rows.numbers.max() - rows.numbers
        known = (crowding(points, rows.points) ** 0.25 / (1 + ages / c.STALE_AFTER)).max(axis=1)
        scores = self.costs(points) + c.SCOUT_BOLDNESS * known + 2 * self._hazards(points)
        found: Array = points[scores.round(8).argmin()]
        return found

    def _net_cost(self, best: Array, pending: Array, patience: float) -> Callable[[Array], Array]:
        """A result pays in two ways: it tells how the objective slopes from `best` to some probes,
        and its own point may turn out the better one.
        """
        cube, noise, far = self._cube, self.objective.noise, c.FAR_PROBES
        steps = c.PROBE_STEP * np.eye(cube.size)[~cube.is_option]
        probes = np.vstack([best, best + steps, best - steps, self._inner(far)]).clip(0, 1)
        # Failed points count as awaited, or their uncertainty would go on attracting trials.
        unsure = np.vstack([cube.snap(self._fits.failed.points[-c.SHORT_RUN :]), pending])
        joint = Joint(self.objective, probes, unsure[-c.MOST_AWAITED :])
        means, variances, shared = joint(probes)
        costs = means + self._hazards(probes)
        rises = np.abs(costs - costs[0])
        doubts = np.sqrt(np.maximum(variances + variances[0] - 2 * shared[:, 0], 0))
        # On a parabola, a change b in the rise is worth b² / 4 over it; and an axis has two probes.
        worths = c.NEAR_HORIZON / 8 / (rises + doubts / 2 + 1e-6)
        worths[-far:] = c.FAR_WORTH / (rises[-far:] + 0.5)

        def score(points: Array) -> Array:
            means, variances, shared = joint(points)
            gaps, spreads = means + self._hazards(points) - costs[0], np.sqrt(variances + noise)
            slopes = (shared - shared[:, :1]) ** 2 @ worths / spreads**2
            own = c.BOLDNESS * np.abs(variances - shared[:, 0]) / spreads / LOGISTIC + 1e-9
            # Uncertainty is greatest in the corners, but a better basin is seldom there.
            edges = c.EDGE_DOUBT * ((2 * points - 1) ** 2 * ~cube.is_option).mean(axis=1)
            takeover = c.FAR_HORIZON * own * np.logaddexp(0, -np.abs(gaps) / own - edges)
            taken = cube.among(points, pending)
            return np.asarray(gaps - patience * (slopes + takeover) + 1e3 * taken).round(8)

        return score

    def _hazards(self, points: Array) -> Array | float:
        """The expected cost of failing or of breaking a constraint."""
        cost: Array | float = 0.0
        if self._failure:
            cost = ((self._failure.means(points) - c.TRACK_RISK_FROM) / c.RISK_WIDTH).clip(0, 2)
        if self._constraints:  # as the chance of a breach, but with a slope where that is sure
            cost = cost + np.log1p(np.logaddexp(0, -LOGISTIC * self.margins(points)).sum(axis=0))
        return c.BREACH_COST * cost

    def _leaders(self) -> Array:
        """Of the basin's centre and some trials, those expected to be best."""
        data, centre = self._fits.objective.data, np.round(self.objective.centre / GRID) * GRID
        tried, best = data.rows.points, data.values.round(9).argsort(kind="stable")[: c.LEADERS]
        apart = tried[~data.superseded][-2 * c.SCALE_ROWS :]
        points = self._cube.snap(np.vstack([centre, tried[-c.PROTECTED :], tried[best], apart]))
        return points[self.costs(points).argsort(kind="stable")[: c.LEADERS]]

    def _polished(self, point: Array, radii: Array) -> Array:
        points = self._about(point, radii)
        found: Array = points[self.costs(points).argmin()]
        return found

    def _inner(self, count: int) -> Array:
        return self._cube.snap(self._rng.uniform(c.INNER, 1 - c.INNER, (count, self._cube.size)))

    def _about(self, point: Array, radii: Array) -> Array:
        moves = self._rng.standard_normal((len(radii), len(point))) * radii / np.sqrt(len(point))
        return self._cube.snap(np.vstack([point, point + moves]))


def _border(limits: Array) -> float:
    """Where 0 stands for "met", as in max(0, g) or a flag, the border lies above it."""
    if (limits == 0).sum() < 2:
        return 0.0
    return float(limits[limits > 0].min(initial=2 * (np.abs(limits).max() or 1)) / 2)
