"""BoTorch's default Gaussian process with time as an input. It needs the extra `botorch`."""

import warnings
from contextlib import suppress

import numpy as np
import torch

from optverify.errors import InputError
from optverify.methods.base import Method
from tobyqa.arrays import Array

try:
    from botorch.acquisition import LogExpectedImprovement
    from botorch.exceptions import ModelFittingError
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood
except ModuleNotFoundError as error:
    raise InputError(
        f"the method botorch-time needs {error.name}: install the extra `botorch`"
    ) from error

RESTARTS, RAW_SAMPLES = 10, 512


class BoTorchTime(Method):
    """Searches the slice of the present, and answers by the posterior mean on it."""

    def __init__(self, start: Array, budget: int, seed: int, initial: int = 10) -> None:
        super().__init__(start, budget, seed)
        self.initial = initial

    def ask(self, time: float) -> Array:
        if len(self.points) < self.initial:
            return self.random_point()
        size = len(self.start)
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
            model, present = self._fitted(time)
            best = model.posterior(present).mean.min()
            point, _ = optimize_acqf(
                LogExpectedImprovement(model, best.detach(), maximize=False),
                torch.tensor([[0.0], [1.0]], dtype=torch.float64).repeat(1, size + 1),
                q=1,
                num_restarts=RESTARTS,
                raw_samples=RAW_SAMPLES,
                fixed_features={size: float(present[0, -1])},
            )
        return np.asarray(point[0, :size].numpy().clip(0, 1))

    def recommend(self) -> Array:
        if len(self.points) < self.initial:
            return super().recommend()
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
            model, present = self._fitted(self.times[-1])
            return self.best_by(model.posterior(present).mean.detach().numpy()[:, 0])

    def _fitted(self, now: float) -> tuple[SingleTaskGP, torch.Tensor]:
        """The model, and its points moved to `now`. The times so far are scaled to the unit."""
        torch.manual_seed(self.seed + len(self.points))
        times = np.array([*self.times, now])
        times = (times - times.min()) / (np.ptp(times) or 1.0)
        inputs = torch.from_numpy(np.column_stack([self.points, times[:-1]]))
        model = SingleTaskGP(inputs, torch.from_numpy(self.finite_losses()[:, None]))
        with suppress(ModelFittingError):  # it then keeps its priors' modes
            fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        present = inputs.clone()
        present[:, -1] = times[-1]
        return model, present
