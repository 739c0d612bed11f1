"""Objectives on the unit cube: measured tables, COCO functions and made-up shapes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path

import cocoex
import numpy as np
from hpo_benchmarks import HPOBench, HPOLib
from scipy.ndimage import map_coordinates
from scipy.stats import special_ortho_group

from tobyqa.arrays import Array

Function = Callable[[Array], Array]  # rows → values


@dataclass(frozen=True)
class Landscape:
    size: int
    function: Function
    best: float
    noise: Callable[[Array, np.random.Generator], float] | None = (
        None  # None: the case adds its own
    )


Maker = Callable[[np.random.Generator], Landscape]


@cache
def _repeats(name: str) -> Array:
    """A table's losses, with one axis per parameter and a last one for repeated trainings."""
    bench = (HPOLib if name in HPOLib.available_dataset_names else HPOBench)(name)
    shape = [len(levels) for levels in bench.search_space.values()]
    keys = map("".join, product(*(map(str, range(levels)) for levels in shape)))
    # The public interface gives one random repeat per call, which would hide the true mean.
    values = np.array([bench._dataset[key][bench.metric_names[0]] for key in keys])
    return (values if isinstance(bench, HPOLib) else 1 - values).reshape(*shape, -1)


def table(name: str, rng: np.random.Generator, log: bool = False) -> Landscape:
    """Measured trainings, interpolated. The noise is that of the nearest measured setting."""
    repeats = np.log(_repeats(name)) if log else _repeats(name)
    mean = repeats.mean(axis=-1)
    last = np.array(mean.shape) - 1

    def noise(point: Array, rng: np.random.Generator) -> float:
        nearest = tuple(np.rint(point * last).astype(int))
        return float(rng.choice(repeats[nearest]) - mean[nearest])

    def function(rows: Array) -> Array:
        return np.asarray(map_coordinates(mean, (rows * last).T, order=1, mode="nearest"))

    return Landscape(mean.ndim, function, float(mean.min()), noise)


def coco(number: int, size: int, rng: np.random.Generator) -> Landscape:
    problem = cocoex.BareProblem("bbob", number, size, int(rng.integers(1, 1000)))
    return Landscape(size, lambda rows: np.atleast_1d(problem(10 * rows - 5)), problem.best_value())


def valley(
    size: int,
    rng: np.random.Generator,
    *,
    active: int | None = None,
    on_faces: int = 0,
    condition: float = 10.0,
    rotated: bool = False,
    profile: Function = np.square,
    cliff: float = 0.0,
) -> Landscape:
    """A function of the distance to one optimum, in a metric of the given condition.

    Only `active` parameters matter, and `on_faces` of them are best at a bound. A `cliff` raises
    the value that many times just past the optimum, as a learning rate that is too high does.
    """
    count = active or size
    axes = rng.permutation(size)[:count]
    optimum = rng.uniform(0.1, 0.9, count)
    optimum[:on_faces] = rng.integers(2, size=on_faces)
    turn = special_ortho_group.rvs(count, random_state=rng) if rotated else np.eye(count)
    weights = rng.permutation(np.geomspace(1, condition, count))
    metric = turn * np.sqrt(6 * weights / weights.sum())
    outward = 1 if optimum[-1] > 0.5 else -1

    def function(rows: Array) -> Array:
        offsets = rows[:, axes] - optimum
        past = outward * offsets[:, -1] > 0.08
        return profile(np.linalg.norm(offsets @ metric, axis=1)) + cliff * past

    return Landscape(size, function, 0.0)


def wells(size: int, rng: np.random.Generator) -> Landscape:
    """Four Gaussian wells of different depths and shapes on a plateau."""
    centres = rng.uniform(0.1, 0.9, (4, size))
    sharpness = np.exp(rng.uniform(np.log(0.5), np.log(15), (4, size))) * 4 / size
    depths = np.array([1.0, 0.7, 0.5, 0.4])

    def function(rows: Array) -> Array:
        return -(depths * np.exp(-(sharpness * (rows[:, None] - centres) ** 2).sum(axis=2))).max(1)

    return Landscape(size, function, -1.0)


def sweep(path: Path, column: str) -> Maker:
    """A smooth fit to one column of a CSV of trainings, whose first six columns are settings."""
    import pandas as pd
    from scipy.stats import rankdata
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    rows = pd.read_csv(path).dropna()
    # The settings are a uniform design, so their ranks undo whatever scale each one has.
    points = (rankdata(rows.iloc[:, :6], axis=0) - 0.5) / len(rows)
    values = rows[column].to_numpy()
    kernel = 1.0 * kernels.Matern(np.ones(6), nu=2.5) + kernels.WhiteKernel(0.05)
    model = GaussianProcessRegressor(kernel, normalize_y=True).fit(points, values)
    spread = values.std() * np.sqrt(model.kernel_.k2.noise_level)
    best = model.predict(np.random.default_rng(0).beta(0.6, 0.6, (20_000, 6))).min()
    fitted = Landscape(6, model.predict, best, lambda _, rng: spread * rng.standard_normal())
    return lambda _: fitted


def _saturating(distance: Array) -> Array:
    return distance**2 / (1 + distance**2)


# COCO's f16 and f23 are left out: at these budgets they are noise to every method.
TUNING: dict[str, Maker] = {
    **{name: partial(table, name) for name in ("car", "vehicle", "kc1", "blood_transfusion")},
    "protein_structure": partial(table, "protein_structure"),
    "log-protein_structure": partial(table, "protein_structure", log=True),
    "log-naval_propulsion": partial(table, "naval_propulsion", log=True),
    **{f"coco-f{k}": partial(coco, k, 5 + k // 2 % 6) for k in range(1, 22, 2)},
    "bowl": partial(valley, 6),
    "turned-cone": partial(valley, 7, rotated=True, profile=np.abs),
    "face": partial(valley, 8, on_faces=4, rotated=True),
    "corner": partial(valley, 6, on_faces=6, profile=_saturating),
    "two-matter": partial(valley, 9, active=2, profile=_saturating),
    "cliff": partial(valley, 6, cliff=30.0),
    "wells": partial(wells, 5),
}
HELD_OUT: dict[str, Maker] = {
    **{name: partial(table, name) for name in ("phoneme", "australian", "segment", "credit_g")},
    "parkinsons_telemonitoring": partial(table, "parkinsons_telemonitoring"),
    "log-parkinsons_telemonitoring": partial(table, "parkinsons_telemonitoring", log=True),
    "log-slice_localization": partial(table, "slice_localization", log=True),
    **{f"coco-f{k}": partial(coco, k, 5 + k // 2 % 6) for k in range(2, 25, 2) if k != 16},
    "turned-bowl": partial(valley, 8, rotated=True, condition=30.0),
    "face-cone": partial(valley, 6, on_faces=2, profile=np.abs),
    "corner-bowl": partial(valley, 7, on_faces=7, rotated=True),
    "three-matter": partial(valley, 10, active=3, rotated=True),
    "tall-cliff": partial(valley, 5, cliff=1000.0, profile=_saturating),
    "seven-wells": partial(wells, 7),
}
TUNING_LARGE: dict[str, Maker] = {
    **{f"coco-f{k}-20": partial(coco, k, 20) for k in (1, 7, 9, 15, 17)},
    "four-matter-20": partial(valley, 20, active=4, profile=_saturating),
}
HELD_OUT_LARGE: dict[str, Maker] = {
    **{f"coco-f{k}-20": partial(coco, k, 20) for k in (8, 14, 18)},
    "face-20": partial(valley, 20, on_faces=6, rotated=True),
    "six-matter-20": partial(valley, 20, active=6, profile=np.abs),
    "wells-20": partial(wells, 20),
}
