"""Whole searches on a bowl in the unit cube whose true values are known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from optverify.methods.variants import NoTime, RatioAsWritten
from tobyqa import Float, Optimizer
from tobyqa.arrays import Array
from tobyqa.rules.trust_region import TrustRegion

BUDGET = 40
NOISE = 0.002
RULES = {"tobyqa-trust-region": TrustRegion, "no-time": NoTime, "ratio-as-written": RatioAsWritten}

Drift = Callable[[Array, int], tuple[Array, float]]  # (point, time) → where to look, what to add


@dataclass(frozen=True)
class Toy:
    """A rotated, stretched bowl with a quartic part. It is 0 at the optimum and 1 at the start."""

    optimum: Array
    axes: Array
    start: Array
    noise: Array  # for each trial, the same whatever the rules and the drift

    def value(self, points: Array) -> Array:
        squared = (((points - self.optimum) @ self.axes) ** 2).sum(axis=-1)
        value: Array = 0.7 * squared + 0.3 * squared**2
        return value


def random_toy(rng: np.random.Generator, dimension: int = 3) -> Toy:
    optimum = rng.uniform(0.35, 0.65, dimension)
    start = 0.5 + rng.choice([-1, 1], dimension) * rng.uniform(0.25, 0.35, dimension)
    axes = np.linalg.qr(rng.normal(size=(dimension, dimension)))[0] * np.geomspace(
        1, 2.5, dimension
    )
    axes /= np.linalg.norm((start - optimum) @ axes)
    return Toy(optimum, axes, start, NOISE * rng.normal(size=BUDGET))


def linear(rate: float) -> Drift:
    return lambda point, time: (point, rate * time)


def search(toy: Toy, rules: str, drift: Drift) -> pd.DataFrame:
    """A row for each trial. `regret` is the true value of the centre at that time."""
    names = [f"x{i}" for i in range(len(toy.start))]
    start = dict(zip(names, toy.start, strict=True))
    space = dict.fromkeys(names, Float(0, 1))
    optimizer = Optimizer(space, BUDGET, start=start, rules=RULES[rules], radius=0.15)
    state = optimizer.rules
    assert isinstance(state, TrustRegion)
    rows = []
    for time in range(BUDGET):
        trial = optimizer.ask()
        seen, added = drift(np.array(list(trial.params.values())), time)
        observed = float(toy.value(seen)) + added + toy.noise[time]
        optimizer.tell(trial, observed)
        centre = state.history.points[state.centre or 0]
        rows.append(
            {
                "trial": time,
                **trial.params,
                **{f"centre_{name}": x for name, x in zip(names, centre, strict=True)},
                "observed": observed,
                "accepted": state.centre == time,
                "regret": float(toy.value(drift(centre, time)[0])),
            }
        )
    table = pd.DataFrame(rows)
    return table.assign(corrected=table.observed - optimizer.summary().drift * table.trial)
