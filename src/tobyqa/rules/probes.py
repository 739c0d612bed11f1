"""Points that are evaluated for what they tell, not because a model expects them to be good."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.quadratic import fixed_effects
from tobyqa.rules.base import Domain

DIRECTIONS = 32  # random ones, tried for a geometry step beside the axes
DOUBLINGS = 40  # enough to get from the least radius across the cube


def axis_probes(domain: Domain, radius: float) -> list[Array]:
    """The start, then a probe on each side along each axis; both inwards near a bound."""
    start = domain.start
    probes = {start.tobytes(): start}
    for axis, unit in enumerate(np.eye(len(start))):
        above, below = domain.upper[axis] - start[axis], start[axis] - domain.lower[axis]
        moves = [min(radius, above), -min(radius, below)]
        if min(above, below) < radius / 3:
            reach = min(2 * radius, max(above, below)) * (1 if above > below else -1)
            moves = [reach / 2, reach]
        for move in moves:
            probe = first_change(domain, start, move * unit[None])[0]
            probes.setdefault(probe.tobytes(), probe)
    return list(probes.values())


def first_change(domain: Domain, centre: Array, moves: Array) -> Array:
    """centre + each move, doubled until rounding no longer takes it back to the centre."""
    points = domain.snap(centre + moves)
    for _ in range(DOUBLINGS):
        stuck = (points == centre).all(axis=1) & (np.abs(moves).max(axis=1) < 2)
        if not stuck.any():
            break
        moves = np.where(stuck[:, None], 2 * moves, moves)
        points = domain.snap(centre + moves)
    return points


def random_point(domain: Domain, radius: float, rng: np.random.Generator) -> Array:
    """Anywhere in the box, or within a few radii of the start where there is no bound."""
    low = np.where(np.isfinite(domain.lower), domain.lower, domain.start - 3 * radius)
    high = np.where(np.isfinite(domain.upper), domain.upper, domain.start + 3 * radius)
    return domain.snap(rng.uniform(low, high)[None])[0]


def geometry_point(
    domain: Domain,
    centre: Array,
    radius: float,
    points: Array,
    lags: Array | None,
    known: Array,
    rng: np.random.Generator,
) -> Array:
    """The point a radius away, and not among `known`, whose row adds most to the volume of X.

    `lags` are measured from the latest time, which stands for that of the new point.
    """
    random = rng.normal(size=(DIRECTIONS, len(centre)))
    directions = np.vstack([np.eye(len(centre)), random / np.linalg.norm(random, axis=1)[:, None]])
    candidates = first_change(domain, centre, radius * np.vstack([directions, -directions]))
    timed = lags is not None and np.ptp(lags) > 0
    column = lags / np.ptp(lags) if lags is not None and timed else None
    effects = fixed_effects((points - centre) / radius, column)
    rows = fixed_effects(
        (candidates - centre) / radius, np.zeros(len(candidates)) if timed else None
    )
    _, spreads, basis = np.linalg.svd(np.vstack([effects, 1e-3 * np.eye(effects.shape[1])]), False)
    leverage = ((rows @ basis.T / spreads) ** 2).sum(axis=1)
    for index in np.argsort(-(leverage / leverage.max()).round(6), kind="stable"):
        if np.abs(known - candidates[index]).max(axis=1).min() > 1e-3 * radius:
            found: Array = candidates[index]
            return found
    return _far_point(domain, radius, known, rng)


def _far_point(domain: Domain, radius: float, known: Array, rng: np.random.Generator) -> Array:
    """For a discrete neighbourhood that is used up."""
    draws = np.array([random_point(domain, radius, rng) for _ in range(2 * DIRECTIONS)])
    found: Array = draws[np.argmax([np.abs(known - draw).max(axis=1).min() for draw in draws])]
    return found
