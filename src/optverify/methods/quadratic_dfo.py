"""Py-BOBYQA, the standard quadratic derivative-free optimizer."""

import warnings

import numpy as np
import pybobyqa
from greenlet import getcurrent, greenlet

from optverify.methods.base import Method
from tobyqa.arrays import Array


class QuadraticDFO(Method):
    """Py-BOBYQA with 2n+1 points. It owns its loop, so it runs in a greenlet that we step."""

    def __init__(
        self, start: Array, budget: int, seed: int, radius: float = 0.25, noise_mode: bool = True
    ) -> None:
        super().__init__(start, budget, seed)
        self.radius = radius
        self.noise_mode = noise_mode
        self.solver = greenlet(self._solve)
        self.wanted = start

    def ask(self, time: float) -> Array:
        return self.wanted

    def tell(self, point: Array, time: float, loss: float) -> None:
        super().tell(point, time, loss)
        if np.isnan(self.losses).all():  # nothing can stand in for a failure yet: start elsewhere
            self.wanted = self.random_point()
        elif not self.solver.dead:  # once it has returned, `wanted` stays its answer
            with warnings.catch_warnings(action="ignore"):
                if not self.solver:
                    self.solver.switch()  # its first request is for the point just told
                self.wanted = self.solver.switch(self.finite_losses()[-1])

    def recommend(self) -> Array:
        # Stopped at any count of evaluations, it returns the best one that it has seen.
        return self.wanted if self.solver.dead else super().recommend()

    def _solve(self) -> Array:
        caller = getcurrent().parent
        assert caller is not None
        result = pybobyqa.solve(
            lambda point: caller.switch(point.clip(0.0, 1.0)),
            self.points[-1],
            bounds=([0.0] * len(self.start), [1.0] * len(self.start)),
            npt=2 * len(self.start) + 1,
            rhobeg=self.radius,
            maxfun=self.budget - len(self.points) + 1,
            objfun_has_noise=self.noise_mode,
            do_logging=False,
        )
        if result.x is None:
            raise ValueError(f"Py-BOBYQA refused its settings: {result.msg}")
        answer: Array = result.x.clip(0.0, 1.0)
        return answer
