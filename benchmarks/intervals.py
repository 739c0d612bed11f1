"""How often the 95% intervals of a summary hold the truth.

    python -m benchmarks.intervals [--seeds 100] [--budgets 30 100]

The objectives have a random optimum, noise and linear drift. `predict` is asked at one random
configuration in each run.
"""

import argparse
import itertools
import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tobyqa import Choice, Float, Int, Optimizer, Ordered, Prediction
from tobyqa.arrays import Array
from tobyqa.space import NamedSpace

CUBE = dict.fromkeys("abc", Float(0, 1))
MIXED = {
    "rate": Float(1e-4, 1, log=True),
    "layers": Int(1, 6),
    "batch": Ordered([16, 32, 64, 128]),
    "solver": Choice(["sgd", "adam"]),
    "momentum": Float(0, 1, when={"solver": "sgd"}),
}
NOISE, DRIFT = 0.03, 0.01
# Each is a function of the offsets from the optimum, in the unit cube.
SHAPES: dict[str, tuple[dict, Callable[[Array], float]]] = {
    "bowl": (CUBE, lambda d: 2 * d @ d),
    "well": (CUBE, lambda d: 1 - math.exp(-d @ d / 0.18)),
    "ripples": (CUBE, lambda d: 2 * d @ d + 0.1 * (1 - np.cos(25 * d)).sum()),
    "mixed": (MIXED, lambda d: np.abs(d) ** 1.5 @ [2, 1, 0.5, 0.5, 1]),
}


def covered(shape: str, budget: int, seed: int) -> dict[str, bool]:
    space, function = NamedSpace(SHAPES[shape][0]), SHAPES[shape][1]
    rng, calls = np.random.default_rng([seed, budget]), itertools.count()
    optimum, anywhere = rng.uniform(0.1, 0.9, (2, len(space.parameters)))

    def truth(params: dict, time: int = budget - 1) -> float:
        return float(function(space.to_unit(params) - optimum)) + DRIFT * time

    optimizer = Optimizer(space, budget, seed)
    optimizer.run(lambda params: truth(params, next(calls)) + NOISE * rng.normal())
    summary, other = optimizer.summary(), space.from_unit(anywhere)
    pairs = {
        "value": (Prediction(summary.value, summary.value_error), truth(summary.params)),
        "gain": (summary.gain, truth(space.start) - truth(summary.params)),
        "predict": (summary.predict(other), truth(other)),
    }
    return {name: p.interval[0] <= true <= p.interval[1] for name, (p, true) in pairs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--budgets", type=int, nargs="+", default=[30, 100])
    options = parser.parse_args()
    with threadpool_limits(1):
        runs = pd.DataFrame(
            {"shape": shape, "budget": budget} | covered(shape, budget, seed)
            for shape, budget in itertools.product(SHAPES, options.budgets)
            for seed in range(options.seeds)
        )
    print(runs.groupby(["budget", "shape"]).mean().round(2))
    print(runs.drop(columns="shape").groupby("budget").mean().round(3))


if __name__ == "__main__":
    main()
