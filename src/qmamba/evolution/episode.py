"""One run of an algorithm on a problem, a generation at a time."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from qmamba.actions import BINS, PARAMETERS
from qmamba.evolution.algorithms import Settings, Sources, design
from qmamba.evolution.features import features
from qmamba.evolution.population import Archive, Population, union
from qmamba.evolution.progress import Progress
from qmamba.evolution.survival import drop_worst
from qmamba.problems import Problem


class Episode:
    def __init__(
        self,
        algorithm: str,
        problem: Problem,
        seed: int,
        generations: int,
        population: int | None = None,
        start: NDArray[np.float64] | None = None,
    ) -> None:
        self._design = design(algorithm, population)
        self._parameters = PARAMETERS[algorithm]
        self._rng = np.random.default_rng(seed)
        self._generations = generations
        self._generation = self._stalled = 0
        overwriter = self._rng if self._design.overwrites_at_random else None
        self.archive = Archive(self._design.archive_size, problem.dimension, overwriter)
        self.progress = Progress(problem, problem.budget)
        self.populations = self._first_populations(start)

    def state(self) -> tuple[float, ...]:
        everyone = union(self.populations)
        return features(everyone, self.progress, self._generation, self._generations, self._stalled)

    def step(self, bins: Sequence[int], each_generation: Callable[[], None] | None = None) -> float:
        """Runs one generation with these bins, and returns its reward."""
        settings: Settings = {
            name: chosen / (BINS - 1) if count == BINS else chosen
            for (name, count), chosen in zip(self._parameters.items(), bins, strict=True)
        }
        best_before, earned_before = self.progress.best_cost, self.progress.earned
        self._generation += 1
        self._breed(settings)
        if len(self.populations) > 1:
            self._share([settings[f"cm_{k + 1}"] for k in range(len(self.populations))])
        self._restart_and_shrink()
        self._stalled = 0 if self.progress.best_cost < best_before else self._stalled + 1
        if each_generation:
            each_generation()
        return self.progress.earned - earned_before

    def _sample(self, count: int, start: NDArray[np.float64] | None = None) -> Population:
        points = self._design.sample(count, self.progress.problem.dimension, self._rng)
        if start is not None:
            points[0] = start
        return self.progress.evaluate(points)

    def _first_populations(self, start: NDArray[np.float64] | None) -> list[Population]:
        ends = np.cumsum([island.first_size for island in self._design.islands])
        everyone = self._sample(int(ends[-1]), start)
        if self._design.splits_by_distance:
            distances = np.linalg.norm(everyone.points - everyone.points[0], axis=1)
            order = distances.argsort(kind="stable")
        else:
            order = self._rng.permutation(len(everyone.costs))
        return [everyone.take(members) for members in np.split(order, ends[:-1])]

    def _breed(self, settings: Settings) -> None:
        for k, island in enumerate(self._design.islands):
            parents = self.populations[k]
            sources = Sources(parents, self.archive.points, self.progress.best_point, self._rng)
            children = self.progress.evaluate_children(island.breed(sources, settings), parents)
            self.populations[k], displaced = island.survive(parents, children, self._rng)
            self.archive.add(displaced)

    def _share(self, sources: list[int]) -> None:
        """The best of each one's source overwrites its worst, all at the same moment."""
        bests = [(points[costs.argmin()].copy(), costs.min()) for points, costs in self.populations]
        for k, (points, costs) in enumerate(self.populations):
            if sources[k] != k:
                worst = costs.argmax()
                points[worst], costs[worst] = bests[sources[k]]

    def _restart_and_shrink(self) -> None:
        for k, island in enumerate(self._design.islands):
            size = len(self.populations[k].costs)
            if island.restarts:
                tolerance = self.progress.tolerance(float(self.populations[k].costs.min()))
                if island.restarts(self.populations[k], tolerance):
                    self.populations[k] = self._sample(size)
            next_size = island.size(self._generation / self._generations)
            if next_size < size:
                self.populations[k], dropped = drop_worst(self.populations[k], next_size)
                self.archive.add(dropped)
