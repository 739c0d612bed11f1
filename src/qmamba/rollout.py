"""Running a controller: many episodes in lockstep, so that it decides for all of them at once."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from qmamba.actions import FEATURES, Actor, choices
from qmamba.evolution.episode import Episode
from qmamba.evolution.shade import ShadeEpisode
from qmamba.problems import Problem
from qmamba.trajectories import Trajectories

MAX_GENERATIONS = 1_000_000
MIN_POPULATION, MAX_POPULATION = 4, 10_000


class CanAct(Protocol):
    """A `Controller`, or the default one, which does without torch."""

    algorithm: str

    def actor(self, episodes: int, generations: int, rng: np.random.Generator) -> Actor: ...


def new_episode(
    algorithm: str,
    problem: Problem,
    seed: int,
    generations: int,
    population: int | None = None,
    start: NDArray[np.float64] | None = None,
) -> Episode | ShadeEpisode:
    """For `shade`, `generations` counts the decisions. `start` is the first point evaluated."""
    choices(algorithm)
    if not 1 <= generations <= MAX_GENERATIONS:
        raise ValueError(f"generations must be 1 to {MAX_GENERATIONS}, not {generations}")
    if population is not None:
        if algorithm != "alg0":
            raise ValueError(f"only alg0's population can be fixed, not {algorithm}'s")
        if not MIN_POPULATION <= population <= MAX_POPULATION:
            raise ValueError(
                f"the population must be {MIN_POPULATION} to {MAX_POPULATION}, not {population}"
            )
    if algorithm == "shade":
        return ShadeEpisode(problem, seed, generations, start)
    return Episode(algorithm, problem, seed, generations, population, start)


class Episodes:
    """One episode for each (problem, seed). Its chance depends on its own seed alone."""

    def __init__(
        self,
        algorithm: str,
        problems: Sequence[Problem],
        seeds: Sequence[int],
        generations: int,
        *,
        population: int | None = None,
    ) -> None:
        if len(problems) != len(seeds) or not len(seeds):
            raise ValueError(
                f"there must be a seed for each problem, and at least one, "
                f"not {len(seeds)} for {len(problems)}"
            )
        if min(seeds) < 0:
            raise ValueError(f"a seed must not be negative, as {min(seeds)} is")
        self._choices = np.array(choices(algorithm), np.uint64)
        self._episodes = [
            new_episode(algorithm, problem, seed, generations, population)
            for problem, seed in zip(problems, seeds, strict=True)
        ]
        self._generations, self._generation = generations, 0
        shape = (len(seeds), generations)
        self._record = Trajectories(
            np.zeros((*shape, FEATURES), np.float32),
            np.zeros((*shape, len(self._choices)), np.uint8),
            np.zeros(shape, np.float32),
            np.zeros((len(seeds), generations + 1)),
        )
        self._record.errors[:, 0] = [episode.progress.error for episode in self._episodes]
        self.states = np.array([episode.state() for episode in self._episodes], np.float32)
        self.rewards = np.zeros(len(seeds), np.float32)  # of the generation before

    def step(self, bins: NDArray[np.int64]) -> None:
        """Runs one generation of every episode, and renews `states` and `rewards`."""
        if self._generation == self._generations:
            raise ValueError(f"all {self._generations} generations have been run")
        shape = (len(self._episodes), len(self._choices))
        if bins.shape != shape or bins.dtype.kind not in "iu":
            raise ValueError(
                f"bins must be integers of shape {shape}, not {bins.dtype}{bins.shape}"
            )
        if np.count_nonzero(bins.astype(np.uint64) >= self._choices):  # negatives wrap around
            raise ValueError(f"bins must be at least 0 and below {self._choices}")
        rewards, states, errors = [], [], []
        # All of one episode's work together, while its points are in the processor's cache.
        for episode, chosen in zip(self._episodes, bins.tolist(), strict=True):
            rewards.append(episode.step(chosen))
            states.append(episode.state())
            errors.append(episode.progress.error)
        now, record = self._generation, self._record
        record.states[:, now], record.actions[:, now] = self.states, bins
        self.states, self.rewards = np.array(states, np.float32), np.array(rewards, np.float32)
        record.rewards[:, now], record.errors[:, now + 1] = self.rewards, errors
        self._generation += 1

    def run(self, actor: Actor) -> Trajectories:
        """Runs the generations that are left."""
        while self._generation < self._generations:
            self.step(actor(self.states, self.rewards))
        return self._record

    @property
    def best_points(self) -> list[NDArray[np.float64]]:
        return [episode.progress.best_point for episode in self._episodes]

    @property
    def best_costs(self) -> list[float]:
        """Infinite for an episode in which every evaluation failed."""
        return [episode.progress.best_cost for episode in self._episodes]

    @property
    def evaluations(self) -> list[int]:
        return [episode.progress.evaluations for episode in self._episodes]


def actor_for(controller: CanAct, seeds: Sequence[int], generations: int) -> Actor:
    """The controller's actor, with chance that is fixed by the seeds but shared by no episode."""
    entropy = np.random.SeedSequence([int(seed) for seed in seeds], spawn_key=(1,))
    return controller.actor(len(seeds), generations, np.random.default_rng(entropy))


def rollout(
    controller: CanAct,
    problems: Sequence[Problem],
    seeds: Sequence[int],
    generations: int,
    *,
    population: int | None = None,
) -> Trajectories:
    """One episode for each (problem, seed). `population` fixes Alg0's size."""
    episodes = Episodes(controller.algorithm, problems, seeds, generations, population=population)
    return episodes.run(actor_for(controller, seeds, generations))
