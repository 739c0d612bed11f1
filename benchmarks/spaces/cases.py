"""The problems, split before any run, and what a method observes on one of them."""

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np

from benchmarks.spaces import models
from benchmarks.spaces.axes import Axis, Params
from benchmarks.spaces.tables import Table, published, random_params
from optverify.storage.cache import Cache
from optverify.storage.fingerprint import code_fingerprint, digest

# Each problem, and the cost that its constraint limits; None if it is run without one only.
TUNING = {
    "protein_structure": "model_size",
    "naval_propulsion": "train_time",
    "cifar10": "latency",
    "vehicle": "train_time",
    "svm-breast_cancer": "support vectors",
    "pipeline-digits": None,
    "pipeline-wine": None,
}
HELD_OUT = {
    "parkinsons_telemonitoring": "model_size",
    "slice_localization": "train_time",
    "cifar100": "latency",
    "imagenet": "model_size",
    "segment": "train_time",
    "svm-digits": "support vectors",
    "svm-diabetes": None,  # nearly every row is a support vector, whatever the settings
    "pipeline-breast_cancer": None,
    "pipeline-diabetes": None,
}
PROBLEMS = TUNING | HELD_OUT


@dataclass(frozen=True)
class Problem:
    """Regret is 0 at the best feasible cell and 1 at the median of feasible random points."""

    name: str
    table: Table
    limit: float  # on the mean cost; inf without a constraint
    best: float
    gap: float

    @classmethod
    def of(cls, name: str, table: Table, constrained: bool) -> "Problem":
        rng = np.random.default_rng(0)
        drawn = [table.repeats(random_params(table.axes, rng)).mean(axis=0) for _ in range(500)]
        (losses, costs), cells = np.transpose(drawn), table.measured.mean(axis=1)
        limit = np.inf
        if constrained:  # half of the random points that are cheaper than the optimum meet it
            limit = np.median(costs[costs < cells[cells[:, 0].argmin(), 1]])
        best = cells[cells[:, 1] <= limit, 0].min()
        return cls(name, table, float(limit), best, np.median(losses[costs <= limit]) - best)

    def score(self, params: Params) -> dict[str, float]:
        """An infeasible answer counts as no better than the median."""
        loss, cost = self.table.repeats(params).mean(axis=0)
        regret, feasible = float((loss - self.best) / self.gap), bool(cost <= self.limit)
        return {"regret": regret if feasible else max(regret, 1.0), "feasible": feasible}


@cache
def load(name: str, constrained: bool, cache_folder: Path) -> Problem:
    return Problem.of(name, _table(name, cache_folder), constrained)


@cache
def _table(name: str, cache_folder: Path) -> Table:
    space, _, data = name.partition("-")
    if not data:
        return published(name, PROBLEMS[name] or "")
    return measured_table(models, models.SPACES[space], (space, data), cache_folder)


def measured_table(
    module: ModuleType, axes: tuple[Axis, ...], names: tuple[str, ...], cache_folder: Path
) -> Table:
    """What `module.tabulate(*names)` gives, trained once for each version of its code."""
    key = digest("-".join(names), code_fingerprint(module.__name__))
    entries = Cache(cache_folder).get_or_make(key, lambda: module.tabulate(*names))
    rows = {tuple(cell): row for row, (cell, _) in enumerate(entries)}
    return Table(axes, rows, np.array([measured for _, measured in entries]))


@dataclass(frozen=True)
class Case:
    """A seed fixes which repeat each trial sees. Linear drift adds 1 over the whole run."""

    problem: Problem
    drift: str
    budget: int
    seed: int

    @property
    def key(self) -> int:
        return zlib.crc32(f"{self.problem.name} {self.seed}".encode()) // 2

    def observe(self, params: Params, trial: int) -> tuple[float, dict[str, float]]:
        problem = self.problem
        loss, cost = np.random.default_rng([self.key, trial]).choice(problem.table.repeats(params))
        level = trial / (self.budget - 1) if self.drift == "linear" else 0.0
        constraints = {"cost": float(cost / problem.limit - 1)} if problem.limit < np.inf else {}
        return float((loss - problem.best) / problem.gap + level), constraints

    def fingerprint(self) -> str:
        """Changes with what a method would observe, not with how this file is written."""
        axes, rng = self.problem.table.axes, np.random.default_rng(0)
        seen = [self.observe(random_params(axes, rng), trial) for trial in range(8)]
        rounded = [[f"{v:.6g}" for v in (loss, *limits.values())] for loss, limits in seen]
        return digest(rounded, repr(axes), self.budget, self.key)
