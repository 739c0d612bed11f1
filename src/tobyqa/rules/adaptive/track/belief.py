"""What one fit hands on to the next. Its size does not grow with the run."""

from dataclasses import dataclass, replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.track.basin import Basin
from tobyqa.rules.adaptive.track.covariance import IN_VALUES, NAMES
from tobyqa.rules.adaptive.track.memory import Rows
from tobyqa.rules.adaptive.wide.timeline import Drift


@dataclass(frozen=True)
class Regimes:
    """The spells between jumps. Those with one label have one shape, if not one level."""

    starts: tuple[float, ...] = ()  # the step of each jump
    labels: tuple[int, ...] = (0,)

    def at(self, steps: Array) -> Array:
        return np.array(self.labels)[np.searchsorted(self.starts, steps, side="right")]

    def before(self, step: float) -> "Regimes":
        count = int(np.searchsorted(self.starts, step))
        return Regimes(self.starts[:count], self.labels[: count + 1])

    def then(self, step: float, label: int) -> "Regimes":
        return Regimes((*self.starts, step), (*self.labels, label))

    def seen_at(self, steps: Array) -> "Regimes":
        """Without the spells of which no row is left."""
        spells = np.unique(np.searchsorted(self.starts, steps, side="right"))
        starts = tuple(self.starts[spell - 1] for spell in spells[1:])
        return Regimes(starts, tuple(self.labels[spell] for spell in spells))


@dataclass(frozen=True)
class Belief:
    log_weights: Array  # those of NAMES, then the relevances
    basin: Basin | None  # None for an output that is not being minimised
    numbers: Array  # of the rows, and one more that stands for all later ones
    centres: Array  # of the basin, at each of those
    drift: Drift
    unit: float  # of the values
    regimes: Regimes = Regimes()
    frequency: float = 0.0  # radians per unit of time; 0 if no cycle has been found
    suspect: float = -np.inf  # the step of a surprise, which may have been a jump
    since: float = 0.0  # the first row that counts; earlier ones have a far other level

    @classmethod
    def first(cls, rows: Rows, drift: Drift, unit: float, centre: Array | None) -> "Belief":
        size = rows.points.shape[1]
        basin = None if centre is None else Basin.usual(size)
        centres = np.full((1, size), 0.5) if centre is None else (centre[None] + 0.5) / 2
        return cls(prior(size, basin)[0], basin, np.array([-1.0]), centres, drift, unit)

    def carried_to(self, rows: Rows, unit: float) -> "Belief":
        """For these rows, and for values in this unit."""
        places = self.numbers.searchsorted(rows.numbers).clip(max=len(self.numbers) - 1)
        growth, log_weights, basin = np.log(self.unit / unit), self.log_weights.copy(), self.basin
        log_weights[IN_VALUES] += 2 * growth
        return replace(
            self,
            log_weights=log_weights,
            basin=basin and replace(basin, log_depths=basin.log_depths + growth),
            numbers=rows.numbers,
            centres=self.centres[places],
            unit=unit,
            regimes=self.regimes.seen_at(rows.steps),
        )

    def weighted(self, **weights: float) -> "Belief":
        log_weights = self.log_weights.copy()
        log_weights[[NAMES.index(name) for name in weights]] = np.log([*weights.values()])
        return replace(self, log_weights=log_weights)


def prior(size: int, basin: Basin | None) -> tuple[Array, Array]:
    """The medians and standard deviations of the log weights."""
    priors = c.TRACK_PRIORS | ({} if basin else c.BASINLESS_PRIORS)
    median, log_sd = c.TRACK_RELEVANCE
    medians, log_sds = np.array([*map(priors.get, NAMES), *[(median / size, log_sd)] * size]).T
    return np.log(medians), log_sds
