"""CPU time of qmamba's interfaces at the usual size and at ten times it, beside SciPy's.

python benchmarks/qmamba_interfaces.py [--controller FILE]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import differential_evolution

import qmamba
from qmamba.problems import BOUND, VALIDATION, bbob

RECORDED = Path(__file__).parents[1] / "results/recorded/qmamba/controllers/alg0.safetensors"
RUNS = 3


def timed(function, *arguments, **keywords):
    began = time.process_time()
    return function(*arguments, **keywords), time.process_time() - began


def side_by_side(controller, problem, generations, seed):
    """Seconds and log10 error of each. SciPy starts as many members, and gets as many calls."""
    bounds = [(-BOUND, BOUND)] * problem.dimension
    ours, our_seconds = timed(
        qmamba.minimize,
        problem.evaluate,
        bounds,
        controller,
        generations=generations,
        seed=seed,
        vectorized=True,
    )
    first = np.random.default_rng(seed).uniform(-BOUND, BOUND, (100, problem.dimension))
    theirs, their_seconds = timed(
        differential_evolution,
        lambda columns: problem.evaluate(np.ascontiguousarray(columns.T)),
        bounds,
        init=first,
        maxiter=ours.nfev // len(first),
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        seed=seed,
    )
    errors = np.log10(np.maximum(np.array([ours.fun, theirs.fun]) - problem.optimum, 1e-8))
    return our_seconds, their_seconds, *errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--controller", type=Path, default=RECORDED)
    path = parser.parse_args().controller
    torch.set_num_threads(1)
    qmamba.load(path)  # pays for the imports
    controller, seconds = timed(qmamba.load, path)
    print(f"load: {seconds * 1e3:.1f} ms")
    side_by_side(controller, bbob(1), 2, 0)  # compiles, or loads what was compiled
    for generations in 50, 500:
        runs = [
            side_by_side(controller, bbob(function), generations, seed)
            for function in VALIDATION
            for seed in range(RUNS)
        ]
        print(
            "minimize, {} generations: {:.3f} s, SciPy {:.3f} s; "
            "log10 error {:.2f}, SciPy {:.2f}".format(generations, *np.mean(runs, axis=0))
        )
    for times in 1, 10:
        size = {
            "teacher_episodes": 150 * times,
            "trajectories": 200 * times,
            "updates": 100 * times,
        }
        print(f"train, {size}: {timed(qmamba.train, **size)[1]:.0f} s", flush=True)


if __name__ == "__main__":
    main()
