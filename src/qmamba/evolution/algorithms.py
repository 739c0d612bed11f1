"""Alg0, Alg1 and Alg2, assembled from the shared operators."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qmamba.evolution import genetic, restart, sampling, survival
from qmamba.evolution.differential import (
    ANY,
    ARCHIVED,
    BEST,
    OTHER,
    SELF,
    Donors,
    binomial,
    exponential,
    mutants,
)
from qmamba.evolution.population import Points, Population
from qmamba.evolution.repair import CLIP, HALVE, MIRROR, repair

# By the names of qmamba.actions: a number in [0, 1], or the index of a choice.
Settings = dict[str, Any]


class Sources(NamedTuple):
    """What a sub-population breeds from."""

    parents: Population
    archive: Points
    best: NDArray[np.float64]
    rng: np.random.Generator


@dataclass(frozen=True)
class Island:
    """One sub-population's sizes and operators."""

    first_size: int
    last_size: int
    breed: Callable[[Sources, Settings], Points]
    survive: survival.Survival
    restarts: restart.RestartRule | None = None
    shrinks_linearly: bool = True

    def size(self, elapsed: float) -> int:
        """After this share of the generations."""
        shrunk = elapsed if self.shrinks_linearly else elapsed ** (1 - elapsed)
        return round(self.first_size + (self.last_size - self.first_size) * shrunk)


@dataclass(frozen=True)
class Design:
    islands: tuple[Island, ...]
    sample: Callable[[int, int, np.random.Generator], Points]
    archive_size: int
    overwrites_at_random: bool = False
    splits_by_distance: bool = False  # from the first point, rather than at random

    def generations_for(self, evaluations: int) -> int:
        """As many as this budget pays for, if every child is evaluated."""
        first = sum(island.first_size for island in self.islands)
        usual = sum(island.size(k / 100) for island in self.islands for k in range(100)) / 100
        return max(1, int((evaluations - first) / usual))


def design(algorithm: str, population: int | None = None) -> Design:
    """A new one for each episode, since restart rules remember. `population` fixes Alg0's size."""
    if algorithm == "alg0":
        island = Island(population or 100, population or 10, _alg0, survival.crowding)
        return Design((island,), sampling.uniform, archive_size=200)
    if algorithm == "alg1":
        return Design(
            (
                Island(50, 10, _alg1_first, survival.roulette, restart.points_and_costs_converged),
                Island(200, 200, _alg1_second, survival.direct, restart.best_quarter_converged),
            ),
            sampling.halton,
            archive_size=500,
            overwrites_at_random=True,
            splits_by_distance=True,
        )
    islands = (
        Island(
            200,
            10,
            _alg2_first,
            survival.roulette,
            restart.points_converged,
            shrinks_linearly=False,
        ),
        Island(100, 100, _alg2_second, survival.tournament, restart.points_converged),
        Island(100, 20, _alg2_third, survival.direct, restart.Stagnant(), shrinks_linearly=False),
        Island(100, 20, _alg2_fourth, survival.direct, restart.Stagnant()),
    )
    return Design(islands, sampling.halton, archive_size=500)


def _differential(
    sources: Sources,
    donors: Donors,
    crossover: Callable[[Points, Points, float, np.random.Generator], Points],
    rule: int,
    f1: float,
    f2: float,
    rate: float,
) -> Points:
    (parents, _), archive, best, rng = sources
    children = crossover(parents, mutants(donors, parents, archive, best, f1, f2, rng), rate, rng)
    return repair(rule, children, parents, rng)


def _alg0(sources: Sources, s: Settings) -> Points:
    donors = (SELF, OTHER, SELF, ARCHIVED, ANY)
    return _differential(sources, donors, exponential, CLIP, s["F1"], s["F2"], s["Cr"])


def _alg1_first(sources: Sources, s: Settings) -> Points:
    (parents, costs), rng = sources.parents, sources.rng
    crossed = genetic.multipoint(parents, genetic.pairs(s["pairing_1"], costs, rng), s["Cr_1"], rng)
    return repair(s["repair_1"], genetic.gaussian(crossed, s["sigma"], rng), parents, rng)


def _alg1_second(sources: Sources, s: Settings) -> Points:
    donors = (BEST, ANY, OTHER, ARCHIVED, OTHER)
    return _differential(sources, donors, binomial, s["repair_2"], s["F1"], s["F2"], s["Cr_2"])


def _alg2_first(sources: Sources, s: Settings) -> Points:
    (parents, costs), rng = sources.parents, sources.rng
    crossed = genetic.multipoint(parents, genetic.pairs(s["pairing_1"], costs, rng), s["Cr_1"], rng)
    return repair(HALVE, genetic.polynomial(crossed, s["n_poly"] + 1, rng), parents, rng)


def _alg2_second(sources: Sources, s: Settings) -> Points:
    (parents, costs), rng = sources.parents, sources.rng
    pairs = genetic.pairs(s["pairing_2"], costs, rng)
    crossed = genetic.simulated_binary(parents, pairs, s["n_sbx"] + 1, rng)
    return repair(CLIP, genetic.gaussian(crossed, s["sigma"], rng), parents, rng)


def _alg2_third(sources: Sources, s: Settings) -> Points:
    donors = (ANY, ARCHIVED, OTHER, OTHER, OTHER)
    return _differential(sources, donors, exponential, CLIP, s["F1_3"], s["F2_3"], s["Cr_3"])


def _alg2_fourth(sources: Sources, s: Settings) -> Points:
    donors = (SELF, BEST, SELF, ARCHIVED, ANY)
    return _differential(sources, donors, binomial, MIRROR, s["F1_4"], s["F2_4"], s["Cr_4"])
