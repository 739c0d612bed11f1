"""Time per suggestion and memory of the default rules over a long run, beside Optuna's TPE.

    python -m benchmarks.long_runs

The objective is a rotated bowl with quartic walls, under noise and linear drift. Time is process
time on one thread, for `ask` and `tell` together. TPE is timed on the same trials.
"""

import argparse
import pickle
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import optuna
import pandas as pd
import scipy.linalg  # noqa: F401 - only a library that is loaded can have its threads limited
from threadpoolctl import threadpool_limits

import tobyqa
from tobyqa.arrays import Array
from tobyqa.vector_space import VectorSpace

SPAN = 250  # the evaluations before a mark that are timed
TPE_SUGGESTIONS = 5
LIMIT = 4.0  # of the box, where there is one
NOISE, DRIFT = 1e-3, 1e-2  # in units of the value at the start


def landscape(n: int) -> Callable[[Array], float]:
    """1 at the origin, where runs start, and 0 at its minimum."""
    rng = np.random.default_rng(n)
    root = np.geomspace(1, 5, n)[:, None] * np.linalg.qr(rng.normal(size=(n, n)))[0] / 5
    minimum = rng.uniform(-2, 2, n)

    def height(x: Array) -> float:
        return float(np.polyval([0.1, 1, 0], (root @ (x - minimum)) ** 2).sum())

    start = height(np.zeros(n))
    return lambda x: height(x) / start


def tpe_milliseconds(trials: list[tobyqa.Trial], n: int) -> float:
    space = {f"x{i}": optuna.distributions.FloatDistribution(-LIMIT, LIMIT) for i in range(n)}
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.add_trials(
        optuna.trial.create_trial(
            params=dict(zip(space, trial.params["x"].tolist(), strict=True)),
            distributions=dict(space),
            value=trial.value,
        )
        for trial in trials
    )
    began = time.process_time()
    for _ in range(TPE_SUGGESTIONS):
        study.tell(study.ask(dict(space)), 1.0)
    return 1000 * (time.process_time() - began) / TPE_SUGGESTIONS


def long_run(n: int, boxed: bool, marks: list[int]) -> Iterator[dict[str, Any]]:
    objective, rng = landscape(n), np.random.default_rng(0)
    space = VectorSpace(np.zeros(n), [(-LIMIT, LIMIT)] * n if boxed else None, scale=0.5)
    optimizer = tobyqa.Optimizer(space, budget=max(marks), seed=0)
    seconds = []
    for count in range(1, max(marks) + 1):
        began = time.process_time()
        trial = optimizer.ask()
        asked = time.process_time()
        value = objective(trial.params["x"]) + DRIFT * count + NOISE * rng.normal()
        evaluated = time.process_time()
        optimizer.tell(trial, value)
        seconds.append(asked - began + time.process_time() - evaluated)
        if count in marks:
            yield {
                "n": n,
                "bounds": "box" if boxed else "none",
                "evaluations": count,
                "ms": 1000 * np.mean(seconds[-SPAN:]),
                "TPE ms": tpe_milliseconds(list(optimizer.trials), n) if boxed else np.nan,
                "state MB": len(pickle.dumps(optimizer)) / 1e6,
                "regret": objective(optimizer.recommend()["x"]),
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dimensions", type=int, nargs="+", default=[6, 50])
    parser.add_argument("--marks", type=int, nargs="+", default=[500, 2500, 5000])
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with threadpool_limits(1):
        rows = [
            row
            for n in arguments.dimensions
            for boxed in (False, True)
            for row in long_run(n, boxed, arguments.marks)
        ]
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format, na_rep="–"))


if __name__ == "__main__":
    main()
