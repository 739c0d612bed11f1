"""Laying out and searching points of the unit cube, some of whose coordinates may be discrete."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.base import INACTIVE, Domain


class Cube:
    """Stands for the box of `domain`, which must be bounded."""

    def __init__(self, domain: Domain) -> None:
        self._domain, self._widths = domain, domain.upper - domain.lower
        self._is_unit = not domain.lower.any() and bool((self._widths == 1).all())
        owners = np.array(domain.parameter)
        self.size, self.parameters = len(owners), len(set(domain.parameter))
        siblings = owners[:, None] == owners
        self.is_option = siblings.sum(axis=1) > 1
        self._choices = [np.flatnonzero(owners == owner) for owner in set(owners[self.is_option])]
        # Along an option's axis, the only move is to choose that option.
        self._switches = (2 * np.eye(self.size) - siblings) * self.is_option[:, None]
        self._axes = np.diag(~self.is_option) * 1.0
        corners = self.snap(
            np.random.default_rng(0).integers(2, size=(64, self.size)).astype(float)
        )
        active = ((corners != INACTIVE) / siblings.sum(axis=1)).sum(axis=1)
        self.usually_active = max(active.mean(), 1.0)  # parameters whose conditions hold

    def into(self, points: Array) -> Array:
        return (points - self._domain.lower) / self._widths

    def out_of(self, points: Array) -> Array:
        return self._domain.snap(self._domain.lower + points.clip(0, 1) * self._widths)

    def snap(self, points: Array) -> Array:
        return self._domain.snap(points) if self._is_unit else self.into(self.out_of(points))

    def design(self, count: int, rng: np.random.Generator) -> Array:
        """The centre, then a Latin hypercube that keeps away from it. Options take turns."""
        strata = rng.permuted(np.tile(np.arange(count), (self.size, 1)), axis=1).T
        signed = 2 * (strata + rng.random(strata.shape)) / count - 1
        near, far = c.DESIGN_REACH
        points = 0.5 + np.sign(signed) * (near + (far - near) * np.abs(signed))
        points = np.vstack([np.full(self.size, 0.5), points])
        for options in self._choices:
            turns = rng.permutation(len(options))[rng.permutation(count + 1) % len(options)]
            points[:, options] = np.eye(len(options))[turns]
        return self.snap(points)

    def far_point(self, known: Array, rng: np.random.Generator) -> Array:
        """Of many random points, a new one if there is any, and not a close one."""
        draws = self.snap(rng.random((256, self.size)))
        distances = _squared_distances(draws, known).round(12).min(axis=1, initial=np.inf)
        # Not the very farthest, which would always be a corner.
        found: Array = draws[(distances >= min(distances.max(), distances[:8].max() or 1)).argmax()]
        return found

    @staticmethod
    def among(points: Array, known: Array, margin: float = 1e-6) -> NDArray[np.bool_]:
        return np.asarray((_squared_distances(points, known) < margin**2).any(axis=1))

    def search(
        self,
        score: Callable[[Array], Array],
        leaders: Array,
        rounds: int,
        rng: np.random.Generator,
    ) -> tuple[Array, Array]:
        """Minimise `score` in a few batches, since a batch costs little more than one point.

        Returns the first, scattered batch and all later points, each from best to worst.
        """
        bases = leaders[
            np.maximum(rng.integers(6, size=len(c.SCATTER_RADII)) - 2, 0) % len(leaders)
        ]
        moves = rng.standard_normal(bases.shape) * c.SCATTER_RADII * (1 + 2 * self.is_option)
        scattered = self.snap(
            np.vstack([leaders[0], bases + moves, rng.random((c.ANYWHERE, self.size))])
        )
        scattered, scores = _ranked(scattered, score(scattered))
        point, least = scattered[0], scores[0]
        visited, visited_scores = [], []
        for steps in c.AXIS_STEPS * c.STEP_DECAY ** np.arange(rounds)[:, None]:
            moves = self._axes[:, None] * steps[:, None] + self._switches[:, None]
            probes = self.snap(point + moves.reshape(-1, self.size))
            probed = score(probes).round(11)
            along = probed.reshape(self.size, -1)
            gains = np.maximum(least - along.min(axis=1), 0)
            best_moves = moves[np.arange(self.size), along.argmin(axis=1)]
            downhill = along[:, 2] - along[:, 3]
            directions = np.array(
                [
                    (gains > 0) @ best_moves,
                    gains / (gains.max() or 1) @ best_moves,
                    downhill / (np.abs(downhill).max() or 1) * steps[-1],
                ]
            )
            lines = (point + directions[:, None] * c.LINE_STEPS).reshape(-1, self.size)
            lines = self.snap(np.vstack([point, probes[probed.argmin()], lines]))
            lined = score(lines).round(11)
            point, least = lines[lined.argmin()], lined.min()
            visited += [lines, probes]
            visited_scores += [lined, probed]
        return scattered, _ranked(np.vstack(visited), np.concatenate(visited_scores))[0]


def _squared_distances(left: Array, right: Array) -> Array:
    return np.asarray((left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * left @ right.T)


def _ranked(points: Array, scores: Array) -> tuple[Array, Array]:
    """Scores are rounded so that the last digits, which drift can change, break no ties."""
    scores = scores.round(11)
    order = np.argsort(scores, kind="stable")
    return points[order], scores[order]
