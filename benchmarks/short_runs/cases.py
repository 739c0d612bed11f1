"""One problem, one kind of drift and one seed: what a method observes, and how it is scored."""

import zlib

import numpy as np

from benchmarks.short_runs.landscapes import Maker
from optverify.storage.fingerprint import digest
from tobyqa.arrays import Array

NOISE_LEVELS = (0.01, 0.03, 0.1)  # for landscapes that bring no measured noise
WINDOW = 5  # trials between jumps
DRIFTS = (
    "none",
    "linear",
    "jumps",
    "windows",
    "wandering",
    "saturating",
    "falling",
    "uneven",
    "moving",
)


class Case:
    """Values are regrets: 0 at the optimum and 1 at the median of random points.

    A seed fixes the instance, the start, the noise of each trial and the drift, for every method.
    """

    def __init__(self, problem: str, maker: Maker, drift: str, seed: int, budget: int) -> None:
        self.problem, self.drift, self.seed, self.budget = problem, drift, seed, budget
        self.key = zlib.crc32(f"{problem} {seed}".encode())
        rng = np.random.default_rng(self.key)
        self.landscape = maker(rng)
        size = self.landscape.size
        self.start = rng.uniform(0.15, 0.85, size)
        self.gap = np.median(self.landscape.function(rng.random((500, size)))) - self.landscape.best
        self.noise_level = rng.choice(NOISE_LEVELS)
        direction = rng.standard_normal(size)
        self.direction = direction / np.linalg.norm(direction)
        trials = np.arange(budget)
        self.progress = trials / (budget - 1)
        self.times = (trials // WINDOW if drift == "windows" else trials).astype(float)
        shocks = rng.standard_normal(budget)
        self.levels = {
            "linear": self.progress,
            "jumps": 0.25 * shocks.cumsum()[trials // WINDOW],
            "windows": 0.25 * shocks[trials // WINDOW],
            "wandering": 0.6 * shocks.cumsum() / np.sqrt(budget),
            "saturating": 1 - np.exp(-4 * self.progress),
            "falling": -(self.progress**2),
            "uneven": self.progress,
            "moving": self.progress / 2,
        }.get(drift, np.zeros(budget))

    def regret(self, point: Array, trial: int = -1) -> float:
        """What `point` loses to the optimum as the objective stands at `trial`."""
        if self.drift == "moving":  # the landscape slides a third of the box, into its true place
            point = (point + (1 - self.progress[trial]) * self.direction / 3).clip(0, 1)
        value = float((self.landscape.function(point[None])[0] - self.landscape.best) / self.gap)
        if self.drift == "uneven":  # drift hurts poor configurations up to twice as much
            value += self.progress[trial] * min(value, 1.0)
        return value

    def observe(self, point: Array, trial: int) -> float:
        rng = np.random.default_rng([self.key, trial])
        measured = self.landscape.noise
        noise = measured(point, rng) / self.gap if measured else self.noise_level * rng.normal()
        return float(self.regret(point, trial) + self.levels[trial] + noise)

    def fingerprint(self) -> str:
        """Changes with what a method would observe, not with how this file is written."""
        probes = np.random.default_rng(0).random((self.budget, len(self.start)))
        seen = [f"{self.observe(point, trial):.6g}" for trial, point in enumerate(probes)]
        return digest(seen, self.start.tolist(), self.times.tolist(), self.key)
