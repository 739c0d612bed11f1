"""One problem, one kind of drift and one seed: what a method observes, and how it is scored."""

import zlib
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from optverify.tasks.base import START_BOX, Params, Task
from optverify.tasks.landscapes import problems as known
from tobyqa.arrays import Array
from tobyqa.parameters import Float

NOISE_LEVELS = (0.01, 0.03, 0.1)  # for landscapes that bring no measured noise
WINDOW = 5  # trials between jumps
DRIFTS = (
    *("linear", "jumps", "none", "windows", "wandering", "saturating", "falling", "uneven"),
    "moving",
)
LARGE, LARGE_TRIALS = "large", 100  # the scenario with 20 parameters, under linear drift
SETS = {
    "held-out": (known.HELD_OUT, known.HELD_OUT_LARGE),
    "tuning": (known.TUNING, known.TUNING_LARGE),
}
_fitted = cache(known.sweep)


class LandscapeTask(Task):
    """Values are regrets: 0 at the optimum and 1 at the median of random points.

    Seeds take the problems in turn. One fixes the instance, the start, the noise of each trial and
    the drift, for every method.
    """

    scenarios = (*DRIFTS, LARGE)

    def __init__(
        self,
        seed: int,
        problems: Literal["held-out", "tuning"] = "held-out",
        sweep: list[str] | None = None,
    ) -> None:
        """`sweep` is a CSV of trainings and one of its columns: one more problem to tune on."""
        super().__init__(seed)
        if problems not in SETS or (sweep and problems != "tuning"):
            raise ValueError("problems is held-out or tuning, and a sweep needs the latter")
        large = self.context.scenario == LARGE
        makers = dict(SETS[problems][large])
        if sweep and not large:
            makers["sweep"] = _fitted(Path(sweep[0]), sweep[1])
        self.drift = drift = "linear" if large else self.context.scenario
        self.budget = budget = LARGE_TRIALS if large else self.context.trials
        repeat, place = divmod(seed, len(makers))
        self.problem = list(makers)[place]
        self.key = zlib.crc32(f"{self.problem} {repeat}".encode())
        rng = np.random.default_rng(self.key)
        self.landscape = makers[self.problem](rng)
        size = self.landscape.size
        self.space = {f"x{axis}": Float(0.0, 1.0) for axis in range(size)}
        self.start = rng.uniform(*START_BOX, size)
        self.gap = np.median(self.landscape.function(rng.random((500, size)))) - self.landscape.best
        self.noise_level = rng.choice(NOISE_LEVELS)
        direction = rng.standard_normal(size)
        self.direction = direction / np.linalg.norm(direction)
        trials = np.arange(budget)
        self.progress = trials / max(budget - 1, 1)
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

    def observe(self, params: Params, trial: int) -> float:
        point = np.array([*params.values()])
        rng = np.random.default_rng([self.key, trial])
        measured = self.landscape.noise
        noise = measured(point, rng) / self.gap if measured else self.noise_level * rng.normal()
        return float(self.regret(point, trial) + self.levels[trial] + noise)

    def score(self, params: Params) -> float:
        return self.regret(np.array([*params.values()]))

    def time(self, trial: int) -> float:
        return float(self.times[trial])

    def trial_count(self) -> int:
        return self.budget

    def start_point(self) -> Array:
        return self.start

    def search_seed(self) -> int:
        return self.key

    def independent_unit(self) -> str:
        return self.problem
