"""A solver's runs in one dimension. Each is stored as it ends, and is never made twice."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import scipy.linalg  # noqa: F401 - only a library that is loaded can have its threads limited
from threadpoolctl import threadpool_limits

from optverify.storage.cache import Store
from optverify.storage.fingerprint import code_fingerprint, digest
from optverify.studies.paper_suite.oracle import Instance
from optverify.studies.paper_suite.problems import PROBLEMS
from optverify.studies.paper_suite.registry import SOLVERS, solver_modules
from optverify.studies.paper_suite.run import run


def planned(
    n: int, strides: Mapping[int, int], channels: Sequence[str], seeds: int
) -> list[tuple[Instance, int]]:
    """Instances with their budgets. `strides` maps each budget to the stride of its problems."""
    return [
        (Instance(problem, channel, n, seed), budget)
        for budget, stride in strides.items()
        for problem, channel, seed in product(list(PROBLEMS)[::stride], channels, range(seeds))
    ]


def run_grid(
    solver: str,
    n: int,
    strides: Mapping[int, int],
    channels: Sequence[str],
    seeds: int,
    cache: Path,
) -> list[dict[str, Any]]:
    """One row per run."""
    solve = resolve_name(SOLVERS[solver])
    code = code_fingerprint(*solver_modules(solver))
    store = Store(cache)
    rows = []
    # One thread is fastest on matrices this small, and rounds alike on any number of cores.
    with threadpool_limits(1):
        for instance, budget in planned(n, strides, channels, seeds):
            key = digest(solver, code, instance, budget)
            if (row := store.get(key)) is None:
                row = run(solve, instance, budget)
                store.put(key, row)
            rows.append({"solver": solver, **row})
    return rows
