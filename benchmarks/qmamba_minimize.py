"""The final error of `qmamba.minimize` beside its peers', at equal evaluations.

python benchmarks/qmamba_minimize.py [--methods ...] [--groups ...] [--seeds 1]

Prints the mean log10 error, floored at 1e-8, and each method's error as a multiple of ours.
No problem here was seen in training or validation.
"""

import argparse
from contextlib import suppress
from functools import partial

import cma
import minionpy
import numpy as np
import pandas as pd
import torch
from qmamba_fits import fits
from scipy import optimize, stats
from tqdm import tqdm

import qmamba
from qmamba.controls import ConstantControl
from qmamba.polish import reserve
from qmamba.problems import BOUND, TEST, TRAINING, VALIDATION, bbob

BUDGETS = (2000, 20_000, 100_000)
FLOOR = 1e-8
CONSTANT = (4, 7, 10, 7, 8, 11)  # the better on validation of the two from qmamba_default.py
GROUPS = {
    "test": lambda seed: [bbob(f, d, 900 + seed) for f in TEST for d in (5, 10, 20)],
    "other": lambda seed: [bbob(f, 10, 900 + seed) for f in TRAINING + VALIDATION],
    "fits": lambda seed: fits(),
}


class Finished(Exception):
    pass


class Counted:
    """Scores every method alike, and ends a run at its budget or at the floor."""

    def __init__(self, problem, budget):
        self.problem, self.budget, self.costs, self.points = problem, budget, [], []
        self.bounds = [(-BOUND, BOUND)] * problem.dimension
        self.target = -np.inf if problem.optimum is None else problem.optimum + FLOOR

    def costs_of(self, points):
        points = np.array(points, ndmin=2)
        costs = np.asarray(self.problem.evaluate(points)).tolist()
        self.costs += costs
        self.points += list(points)
        return costs

    def __call__(self, points):
        costs = self.costs_of(points)
        if len(self.costs) >= self.budget or min(costs) <= self.target:
            raise Finished
        return costs

    def one(self, point):
        return self(point)[0]

    def run(self, method):
        with suppress(Finished):
            method(self)
        return self

    def best(self, budget):
        return min(self.costs[:budget])


def each_budget(method):
    """For a method that plans by its budget."""

    def bests(problem, seed):
        return [Counted(problem, b).run(partial(method, seed=seed)).best(b) for b in BUDGETS]

    return bests


def ours(fun, seed, **options):
    qmamba.minimize(fun, fun.bounds, maxfev=fun.budget, seed=seed, vectorized=True, **options)


def constant(fun, seed):
    control = ConstantControl("shade")
    control.bins[:] = torch.tensor(CONSTANT)
    ours(fun, seed, controller=control)


def l_shade(fun, seed):
    """It runs in C++, which `Finished` cannot pass through, and keeps to its budget itself."""
    options = {"x_tol": 0.0}
    minionpy.LSHADE(
        fun.costs_of, fun.bounds, maxevals=fun.budget, seed=seed, options=options
    ).optimize()


def cma_es(problem, seed):
    """With restarts that double the population, from random points."""
    rng = np.random.default_rng(seed)

    def restarts(fun):
        for doubling in range(20):
            options = {"bounds": [-BOUND, BOUND], "seed": rng.integers(1, 2**31), "verbose": -9}
            options["popsize"] = int(4 + 3 * np.log(problem.dimension)) * 2**doubling
            search = cma.CMAEvolutionStrategy(rng.uniform(-4, 4, problem.dimension), 2, options)
            while not search.stop():
                search.tell(points := search.ask(), fun(points))

    run = Counted(problem, BUDGETS[-1]).run(restarts)
    return [run.best(budget) for budget in BUDGETS]


def scipy_de(problem, seed):
    """Its defaults, but it does not stop early. It may polish for as long as ours does.

    It gets the better of that and of evolving for the whole budget.
    """
    evolve = partial(optimize.differential_evolution, maxiter=10**6, tol=0, polish=False, seed=seed)
    run = Counted(problem, BUDGETS[-1]).run(lambda fun: evolve(fun.one, fun.bounds))
    bests = []
    for budget in BUDGETS:
        kept = reserve(budget, problem.dimension)
        start = run.points[np.argmin(run.costs[: budget - kept])]
        polished = Counted(problem, kept).run(
            lambda fun, x=start: optimize.minimize(fun.one, x, method="L-BFGS-B", bounds=fun.bounds)
        )
        bests.append(min(run.best(budget), polished.best(kept)))
    return bests


METHODS = {
    "qmamba": each_budget(ours),
    "unpolished": each_budget(partial(ours, polish=False)),
    "constant": each_budget(constant),
    "scipy-de": scipy_de,
    "cma-es": cma_es,
    "l-shade": each_budget(l_shade),
}


def report(runs):
    # A fit's optimum is the least cost that any run found.
    optimum = runs.optimum.fillna(runs.groupby("function").cost.transform("min"))
    runs["error"] = np.log10((runs.cost - optimum).clip(lower=FLOOR))
    print(runs.pivot_table("error", "method", ["group", "budget"], sort=False).round(1))
    by_function = runs.pivot_table("error", ["group", "function"], "method", sort=False)
    print(by_function.round(1))
    for method in by_function.columns.drop("qmamba"):
        gaps = by_function[method] - by_function["qmamba"]
        for group, part in [*gaps.groupby("group", sort=False), ("all", gaps)]:
            low, high = 10 ** np.array(stats.ttest_1samp(part, 0).confidence_interval())
            print(f"{method:11}{group:6}{10 ** part.mean():8.3g}× ({low:.3g} to {high:.3g})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    rows = [
        (group, problem.name, problem.optimum, method, budget, cost)
        for group in options.groups
        for seed in range(options.seeds)
        for number, problem in enumerate(tqdm(GROUPS[group](seed), group))
        for method in dict.fromkeys(["qmamba", *options.methods])
        for budget, cost in zip(BUDGETS, METHODS[method](problem, 100 * seed + number), strict=True)
    ]
    columns = ["group", "function", "optimum", "method", "budget", "cost"]
    pd.set_option("display.width", 200, "display.max_columns", None)
    report(pd.DataFrame(rows, columns=columns).astype({"optimum": float}))


if __name__ == "__main__":
    main()
