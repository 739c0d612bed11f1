"""One moving problem and one seed. The score is that of the trials, and not of an answer."""

import zlib
from typing import Literal

import numpy as np

from optverify.tasks.base import Params, Task, random_stream
from optverify.tasks.tracking.problems import HELD_OUT, TUNING
from tobyqa.arrays import Array
from tobyqa.parameters import Float

NOISE = 0.05
UNSCORED = 15  # the first trials, which W-DBO draws at random
SETS = {"held-out": HELD_OUT, "tuning": TUNING}
SEARCH_STEPS = np.geomspace(0.1, 0.001, 30)


class TrackingTask(Task):
    """The unit is the gap between the best and the median point, averaged over the run.

    Seeds take the problems in turn. One fixes the instance, the start and each trial's noise.
    """

    def __init__(self, seed: int, problems: Literal["held-out", "tuning"] = "held-out") -> None:
        super().__init__(seed)
        if self.context.trials <= UNSCORED:
            raise ValueError(f"trials must exceed {UNSCORED}, since so many are not scored")
        makers = SETS[problems]
        repeat, place = divmod(seed, len(makers))
        self.name = list(makers)[place]
        rng = np.random.default_rng([zlib.crc32(self.name.encode()), repeat])
        self.problem = makers[self.name](rng)
        self.space = {f"x{axis}": Float(0.0, 1.0) for axis in range(self.problem.size)}
        self.progress = np.linspace(0, 1, self.context.trials)
        draws = rng.random((2000, self.problem.size))
        slices = [self._best_and_median(draws, progress, rng) for progress in self.progress]
        self.best, medians = np.array(slices).T
        self.gap = (medians - self.best).mean()
        self.regrets: dict[int, float] = {}

    def observe(self, params: Params, trial: int) -> dict[str, float]:
        value = self._value(params, trial)
        self.regrets[trial] = regret = (value - self.best[trial]) / self.gap
        noise = NOISE * random_stream(self.seed, "noise", trial).standard_normal()
        return {"loss": value / self.gap + noise, "regret": regret}

    def score(self, params: Params) -> dict[str, float]:
        scored = [regret for trial, regret in self.regrets.items() if trial >= UNSCORED]
        last = (self._value(params, -1) - self.best[-1]) / self.gap
        return {"mean_regret": float(np.mean(scored)), "answer_regret": last}

    def independent_unit(self) -> str:
        return self.name

    def _value(self, params: Params, trial: int) -> float:
        return float(self.problem.function(np.array([[*params.values()]]), self.progress[trial])[0])

    def _best_and_median(
        self, draws: Array, progress: float, rng: np.random.Generator
    ) -> tuple[float, float]:
        function, optima = self.problem.function, self.problem.optima
        values = function(draws, progress)
        if optima:
            return function(optima(progress), progress).min(), float(np.median(values))
        points = draws[values.argsort()[:6]]
        for step in SEARCH_STEPS:  # a random search from each of the best draws
            moves = step * rng.standard_normal((len(points), 24, self.problem.size))
            moves[:, 0] = 0
            near = (points[:, None] + moves).clip(0, 1)
            found = function(near.reshape(-1, self.problem.size), progress).reshape(len(points), -1)
            points = near[np.arange(len(points)), found.argmin(axis=1)]
        return found.min(), float(np.median(values))
