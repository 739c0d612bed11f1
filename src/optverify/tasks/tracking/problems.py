"""Objectives on the unit cube that change as a run goes on: a set to tune on, and one held out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from optverify.tasks.tracking import standard
from tobyqa.arrays import Array

Generator = np.random.Generator
Path = Callable[[float], Array]  # the run's progress, from 0 to 1 → where the optimum is
MARGIN = 0.15  # between a moving optimum and the bounds


@dataclass(frozen=True)
class Problem:
    size: int
    function: Callable[[Array, float], Array]  # rows and the run's progress → values
    optima: Callable[[float], Array] | None = None  # rows, one of which is best; None if unknown


def sliced(function: Callable[[Array], Array], size: int, rng: Generator) -> Problem:
    """A standard function whose last coordinate is time. The others are mirrored at random."""
    mirrored = rng.random(size - 1) < 0.5

    def at(rows: Array, progress: float) -> Array:
        return function(np.column_stack([np.abs(mirrored - rows), np.full(len(rows), progress)]))

    return Problem(size - 1, at)


def moving(
    profile: Callable[[Array], Array],
    route: Callable[[int, Generator], Path],
    size: int,
    rng: Generator,
    *,
    active: int | None = None,
    condition: float = 1.0,
    rise: float = 0.0,
) -> Problem:
    """A profile of the squared distance to one optimum, in a turned metric of this condition."""
    count = active or size
    axes, path = rng.permutation(size)[:count], route(count, rng)
    weights = np.geomspace(1, condition, count)
    metric = np.linalg.qr(rng.standard_normal((count, count)))[0] * np.sqrt(weights / weights.sum())

    def at(rows: Array, progress: float) -> Array:
        squares = 6 * (((rows[:, axes] - path(progress)) @ metric) ** 2).sum(axis=1)
        return profile(squares) + rise * progress

    return Problem(size, at, lambda progress: (path(progress) @ np.eye(size)[axes])[None])


def trading(size: int, cycles: float, rng: Generator) -> Problem:
    """Three wells that stay where they are, and take turns to be the deepest."""
    centres = _places(3, size, rng)
    phases = rng.random() + np.arange(3) / 3

    def at(rows: Array, progress: float) -> Array:
        depths = 0.6 + 0.4 * np.cos(2 * np.pi * (cycles * progress + phases))
        squares = 6 * ((rows[:, None] - centres) ** 2).mean(axis=2)
        return np.asarray((depths * (well(squares) - 1)).min(axis=1))

    return Problem(size, at, lambda _: centres)


def bowl(squares: Array) -> Array:
    return squares


def cone(squares: Array) -> Array:
    return np.sqrt(squares)


def well(squares: Array) -> Array:
    return np.asarray(1 - np.exp(-3 * squares))


def still(size: int, rng: Generator) -> Path:
    place = _places(1, size, rng)[0]
    return lambda _: place


def sliding(size: int, rng: Generator) -> Path:
    first, last = _places(2, size, rng)
    return lambda progress: first + progress * (last - first)


def circling(turns: float, size: int, rng: Generator) -> Path:
    plane = np.linalg.qr(rng.standard_normal((size, 2)))[0]
    centre = rng.uniform(0.4, 0.6, size)
    quarter = np.array([0, np.pi / 2])
    return lambda progress: centre + 0.33 * plane @ np.cos(2 * np.pi * turns * progress + quarter)


def wandering(size: int, rng: Generator) -> Path:
    """A random walk that is reflected at the margins."""
    width = 1 - 2 * MARGIN
    walk = rng.random(size) * width + 0.02 * rng.standard_normal((201, size)).cumsum(axis=0)
    places = MARGIN + np.abs((walk + width) % (2 * width) - width)
    return lambda progress: places[round(200 * progress)]


def jumping(order: tuple[int, ...], size: int, rng: Generator) -> Path:
    """Stays at random places, in this order, for roughly equal spells."""
    places, spells = _places(max(order) + 1, size, rng), len(order)
    ends = (np.arange(1, spells) + rng.uniform(-0.2, 0.2, spells - 1)) / spells
    return lambda progress: places[order[ends.searchsorted(progress)]]


def _places(count: int, size: int, rng: Generator) -> Array:
    return rng.uniform(MARGIN, 1 - MARGIN, (count, size))


Maker = Callable[[Generator], Problem]

# A name ends in the number of parameters, or for a standard function in its usual dimension.
TUNING: dict[str, Maker] = {
    "hartmann-3": partial(sliced, standard.hartmann, 3),
    "hartmann-6": partial(sliced, standard.hartmann, 6),
    "rosenbrock-3": partial(sliced, standard.rosenbrock, 3),
    "styblinski-tang-4": partial(sliced, standard.styblinski_tang, 4),
    "levy-4": partial(sliced, standard.levy, 4),
    "circling-bowl-4": partial(moving, bowl, partial(circling, 1.5), 4),
    "jumping-well-3": partial(moving, well, partial(jumping, (0, 1, 2)), 3),
    "sliding-bowl-6": partial(moving, bowl, sliding, 6, rise=1.0),
    "periodic-well-2": partial(moving, well, partial(circling, 5), 2),
    "returning-bowl-4": partial(moving, bowl, partial(jumping, (0, 1, 0, 1, 0)), 4, condition=5),
    "wandering-cone-5": partial(moving, cone, wandering, 5, condition=3),
    "three-matter-8": partial(moving, well, sliding, 8, active=3),
    "trading-wells-2": partial(trading, 2, 1.0),
    "static-well-5": partial(moving, well, still, 5, condition=10),
}
HELD_OUT: dict[str, Maker] = {
    "hartmann-4": partial(sliced, standard.hartmann, 4),
    "ackley-4": partial(sliced, standard.ackley, 4),
    "powell-4": partial(sliced, standard.powell, 4),
    "circling-well-3": partial(moving, well, partial(circling, 1.0), 3, condition=3),
    "jumping-bowl-5": partial(moving, bowl, partial(jumping, (0, 1, 2, 3)), 5, condition=3),
    "periodic-bowl-3": partial(moving, bowl, partial(circling, 7), 3),
    "returning-well-2": partial(moving, well, partial(jumping, (0, 1, 0, 1)), 2),
    "sliding-cone-8": partial(moving, cone, sliding, 8, condition=3, rise=-1.0),
    "trading-wells-4": partial(trading, 4, 0.7),
    "static-bowl-6": partial(moving, bowl, still, 6, condition=20),
}
