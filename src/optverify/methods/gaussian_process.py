"""Bayesian optimization with scikit-optimize's Gaussian process."""

import warnings
from typing import Any, Literal

import numpy as np
import skopt
from scipy.optimize import minimize
from skopt.acquisition import gaussian_acquisition_1D, gaussian_ei, gaussian_lcb
from skopt.utils import cook_estimator

from optverify.methods.base import Method
from tobyqa.arrays import Array


class GaussianProcessSearch(Method):
    """scikit-optimize's own loop, recommending by posterior mean."""

    def __init__(
        self, start: Array, budget: int, seed: int, initial: int = 10, acquisition: str = "gp_hedge"
    ) -> None:
        super().__init__(start, budget, seed)
        self.initial = initial
        self.optimizer = skopt.Optimizer(
            [skopt.space.Real(0.0, 1.0) for _ in start],
            n_initial_points=initial,
            acq_func=acquisition,
            random_state=seed,
            model_queue_size=1,
        )

    def ask(self, time: float) -> Array:
        if len(self.points) < self.initial:
            return self.random_point()
        with warnings.catch_warnings(action="ignore"):  # it warns when it replaces a repeat
            return np.array(self.optimizer.ask())

    def tell(self, point: Array, time: float, loss: float) -> None:
        super().tell(point, time, loss)
        *earlier, latest = self.finite_losses().tolist()
        self.optimizer.yi = earlier  # the stand-in for a failure follows the worst loss
        self.optimizer.tell(point.tolist(), latest)

    def recommend(self) -> Array:
        if not self.optimizer.models:
            return super().recommend()
        return self.best_by(self.optimizer.models[-1].predict(np.array(self.points)))


class TimeAwareGaussianProcess(Method):
    """The same process with time as one more input, searched on the slice of the present."""

    CANDIDATES, POLISHED = 10_000, 5  # as in scikit-optimize's own loop

    def __init__(
        self,
        start: Array,
        budget: int,
        seed: int,
        initial: int = 10,
        acquisition: Literal["EI", "LCB"] = "EI",
    ) -> None:
        super().__init__(start, budget, seed)
        self.initial = initial
        self.acquisition = acquisition
        self.rng = np.random.default_rng(seed)
        self.model: Any = None

    def ask(self, time: float) -> Array:
        if self.model is None:
            return self.random_point()
        best = self.model.predict(self._at(np.array(self.points), time)).min()
        candidates = self._at(self.rng.random((self.CANDIDATES, len(self.start))), time)
        bounds = [(0.0, 1.0)] * len(self.start) + [(candidates[0, -1],) * 2]
        with warnings.catch_warnings(action="ignore"):  # rounding gives tiny negative variances
            if self.acquisition == "EI":
                scores = -gaussian_ei(candidates, self.model, best)
            else:
                scores = gaussian_lcb(candidates, self.model)
            polished = [
                minimize(
                    gaussian_acquisition_1D,
                    candidate,
                    args=(self.model, best, self.acquisition),
                    jac=True,
                    bounds=bounds,
                    options={"maxiter": 20},
                )
                for candidate in candidates[np.argsort(scores)[: self.POLISHED]]
            ]
        return np.clip(min(polished, key=lambda result: result.fun).x[:-1], 0.0, 1.0)

    def tell(self, point: Array, time: float, loss: float) -> None:
        super().tell(point, time, loss)
        if len(self.points) >= self.initial:
            space = [skopt.space.Real(0.0, 1.0) for _ in range(len(point) + 1)]
            self.model = cook_estimator("GP", space, random_state=int(self.rng.integers(2**31)))
            inputs = self._at(np.array(self.points), np.array(self.times))
            with warnings.catch_warnings(action="ignore"):  # length scales often reach a bound
                self.model.fit(inputs, self.finite_losses())

    def recommend(self) -> Array:
        if self.model is None:
            return super().recommend()
        return self.best_by(self.model.predict(self._at(np.array(self.points), self.times[-1])))

    def _at(self, points: Array, time: float | Array) -> Array:
        """Points with a last column of time, scaled so that the trials so far span 0 to 1."""
        scaled = (time - self.times[0]) / (np.ptp(self.times) or 1.0)
        return np.column_stack([points, np.broadcast_to(scaled, len(points))])
