"""W-DBO (Bardou, Thiran and Ranieri, arXiv:2405.14540), which needs the extra `wdbo`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from optverify.errors import InputError
from optverify.methods.base import Method
from tobyqa.arrays import Array

try:
    from gpytorch.kernels import MaternKernel
    from wdbo_algo.optimizer import WDBOOptimizer
except ModuleNotFoundError as error:
    raise InputError(f"the method wdbo needs {error.name}: install the extra `wdbo`") from error


class WDBO(Method):
    """The authors' own loop, with their paper's kernels and their package's defaults.

    Its time is the share of the budget that is spent, which suits its first guess at a length.
    """

    def __init__(self, start: Array, budget: int, seed: int) -> None:
        super().__init__(start, budget, seed)
        box = np.tile([0.0, 1.0], (len(start), 1))
        self.optimizer = WDBOOptimizer(box, MaternKernel, MaternKernel, [2.5], [1.5])
        self.initial = self.optimizer._n_initial_observations

    def ask(self, time: float) -> Array:
        if len(self.points) < self.initial:
            return self.random_point()
        with _torch_in_doubles(self.seed + len(self.points)):
            return np.clip(self.optimizer.next_query(len(self.points) / self.budget), 0.0, 1.0)

    def tell(self, point: Array, time: float, loss: float) -> None:
        now = len(self.points) / self.budget
        super().tell(point, time, loss)
        with _torch_in_doubles(self.seed + len(self.points)):
            self.optimizer.tell(point, now, -self.finite_losses()[-1])  # it maximises
            self.optimizer.clean(now)

    def recommend(self) -> Array:
        """It has no answer but its trials, so this is the best of the latest."""
        ages = np.arange(len(self.losses))[::-1]
        return self.best_by(np.where(ages < 5, self.losses, np.finfo(float).max))


@contextmanager
def _torch_in_doubles(seed: int) -> Iterator[None]:
    """The package makes tensors of the default type, and BoTorch needs them to be doubles."""
    usual = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_default_dtype(usual)
