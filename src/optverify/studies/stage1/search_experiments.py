"""Experiments on whole searches: where the mechanism holds, and where it ends."""

import numpy as np
import pandas as pd

from optverify.studies.stage1.fit_experiments import Rows
from optverify.studies.stage1.toy import BUDGET, NOISE, RULES, Drift, linear, random_toy, search

RATES = (-0.1, -0.01, 0.0, 0.01, 0.1)  # for each trial; the start's regret is 1
STRENGTHS = {"jumps": (0.1, 0.3, 1.0), "moving_optimum": (0.03, 0.1, 0.3)}
EXAMPLE_RATE = 0.1


def closed_loop(rng: np.random.Generator) -> Rows:
    """One toy under every rate of linear drift."""
    toy = random_toy(rng)
    for rules in RULES:
        for rate in RATES:
            trials = search(toy, rules, linear(rate))
            worsened = trials.accepted & (trials.regret.diff() > NOISE)
            regret = trials.regret.iloc[-1]
            yield {"variant": rules, "rate": rate, "regret": regret, "bad_steps": worsened.sum()}


def limits(rng: np.random.Generator) -> Rows:
    """One toy under a drift that jumps, and under one that moves the optimum."""
    toy = random_toy(rng)
    levels = rng.normal(size=BUDGET // 5).repeat(5)
    heading = rng.normal(size=len(toy.start))
    heading /= np.linalg.norm(heading) * BUDGET

    def drifts(strength: float) -> dict[str, Drift]:
        return {
            "jumps": lambda point, time: (point, strength * levels[time]),
            "moving_optimum": lambda point, time: (point - strength * time * heading, 0.0),
        }

    for rules in ("tobyqa-trust-region", "no-time"):
        still = search(toy, rules, linear(0.0)).regret.iloc[-1]
        for kind, strengths in STRENGTHS.items():
            for strength in (0.0, *strengths):
                drift = drifts(strength)[kind]
                regret = search(toy, rules, drift).regret.iloc[-1] if strength else still
                yield {"variant": rules, "kind": kind, "strength": strength, "regret": regret}


def example(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """The first two-dimensional toy drawn, to be pictured: its searches and its landscape."""
    toy = random_toy(rng, dimension=2)
    paths = [
        search(toy, rules, linear(rate)).assign(variant=rules, rate=rate)
        for rate in (EXAMPLE_RATE, -EXAMPLE_RATE)
        for rules in RULES
    ]
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 41)] * 2), axis=-1).reshape(-1, 2)
    landscape = pd.DataFrame({"x0": grid[:, 0], "x1": grid[:, 1], "value": toy.value(grid)})
    table = pd.concat(paths)
    truth = toy.value(table[["x0", "x1"]].to_numpy())
    return {"paths": table.assign(true_value=truth), "landscape": landscape}
