"""CPU time of qmamba's interfaces, with `minimize` beside SciPy's differential evolution.

python benchmarks/qmamba_interfaces.py [--train]
"""

import argparse
import resource
import subprocess
import sys
import time
from functools import partial

import numpy as np
import torch
from scipy.optimize import differential_evolution

import qmamba
from qmamba.default import FILE

ROUNDS = 3


def seconds(function):
    began = time.process_time()
    function()
    return time.process_time() - began


def rastrigin(x):
    return (x * x - 10 * np.cos(2 * np.pi * x)).sum(axis=-1)


def side_by_side(dimension, maxfev, vectorized, seed):
    """Seconds for each evaluation. Ours includes its polish; SciPy's is left out."""
    bounds, calls = [(-4, 5)] * dimension, []

    def counted(x):
        calls.append(x.size // dimension)
        return rastrigin(x)

    ours = partial(qmamba.minimize, counted, bounds, maxfev=maxfev)
    theirs = partial(
        differential_evolution,
        lambda x: counted(x.T),
        bounds,
        maxiter=maxfev // (15 * dimension) - 1,
        tol=0,
        polish=False,
        updating="deferred" if vectorized else "immediate",
    )
    for method in ours, theirs:
        calls.clear()
        yield seconds(partial(method, seed=seed, vectorized=vectorized)) / sum(calls)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", action="store_true", help="with the default budgets, too")
    options = parser.parse_args()
    torch.set_num_threads(1)
    qmamba.load(FILE)  # pays for the imports
    print(f"load: {seconds(lambda: qmamba.load(FILE)) * 1e3:.1f} ms")
    list(side_by_side(2, 2000, False, 0))  # compiles, or loads what was compiled
    code = "import qmamba; qmamba.minimize(sum, [(0, 1)] * 2, maxfev=100)"
    subprocess.run([sys.executable, "-c", code], check=True)
    print(f"a new process: {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]):.1f} s")
    for vectorized, sizes in (False, (2000, 20_000)), (True, (2000, 20_000, 100_000)):
        for maxfev in sizes:
            runs = [[*side_by_side(10, maxfev, vectorized, seed)] for seed in range(ROUNDS)]
            ours, theirs = 1e6 * np.median(runs, axis=0)
            print(f"{maxfev=}, {vectorized=}: {ours:.1f} µs, SciPy {theirs:.1f} µs")
    if options.train:
        print(f"train: {seconds(qmamba.train):.0f} s")


if __name__ == "__main__":
    main()
