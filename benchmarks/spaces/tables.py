"""Measured trainings that are looked up, and those that simple-hpo-bench publishes."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from hpo_benchmarks import HPOBench, HPOLib, NASBench201

from benchmarks.spaces.axes import Axis, Params, configure
from tobyqa.arrays import Array

Cell = tuple[int, ...]  # for each axis the index of a level, or −1 where it is inactive


@dataclass(frozen=True)
class Table:
    axes: tuple[Axis, ...]
    rows: dict[Cell, int]
    measured: Array  # row, repeat of the training, and (loss, cost) or the loss after each epoch

    def repeats(self, params: Params) -> Array:
        """What each repeat measured, interpolated along the real axes."""
        total = np.zeros(self.measured.shape[1:])
        for corner in product(*(_neighbours(axis, params) for axis in self.axes)):
            cell, weights = zip(*corner, strict=True)
            total += math.prod(weights) * self.measured[self.rows[cell]]
        return total


def random_params(axes: tuple[Axis, ...], rng: np.random.Generator) -> Params:
    def pick(axis: Axis) -> object:
        if axis.kind != "real":
            return axis.levels[rng.integers(len(axis.levels))]
        low, high, share = axis.levels[0], axis.levels[-1], rng.random()
        return low * (high / low) ** share if axis.log else low + (high - low) * share

    return configure(axes, pick)


def _neighbours(axis: Axis, params: Params) -> list[tuple[int, float]]:
    if not axis.active(params):
        return [(-1, 1.0)]
    if axis.kind != "real":
        return [(axis.levels.index(params[axis.name]), 1.0)]
    scale = np.log if axis.log else np.asarray
    place = np.interp(scale(params[axis.name]), scale(axis.levels), range(len(axis.levels)))
    below = min(int(place), len(axis.levels) - 2)
    return [(below, below + 1 - place), (below + 1, place - below)]


def published(name: str, cost: str) -> Table:
    """Networks of HPOLib (log of the loss), and of HPOBench and NAS-Bench-201 (error rate)."""
    suite = next(s for s in (HPOLib, HPOBench, NASBench201) if name in s.available_dataset_names)
    bench = suite(name)
    axes = tuple(
        Axis(axis, "choice" if bench.param_types[axis] is str else "ordered", tuple(levels))
        for axis, levels in bench.search_space.items()
    )
    cells = list(product(*(range(len(axis.levels)) for axis in axes)))
    # The public interface gives one random repeat per call, which would hide the true mean.
    entries = [bench._dataset["".join(map(str, cell))] for cell in cells]
    main = bench.metric_names[0]
    most = max(len(entry[main]) for entry in entries)
    # Some networks were trained fewer times than others.
    values, costs = (np.array([(e[m] * most)[:most] for e in entries]) for m in (main, cost))
    losses = np.log(values) if suite is HPOLib else -values
    rows = {cell: row for row, cell in enumerate(cells)}
    return Table(axes, rows, np.stack([losses, costs], axis=-1))
