"""A solver's runs in one dimension. Each is stored as it ends, and is never made twice."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from threadpoolctl import threadpool_limits

from optverify.fingerprint import code_fingerprint
from optverify.paper_suite.oracle import Instance
from optverify.paper_suite.problems import PROBLEMS
from optverify.paper_suite.registry import SOLVERS, solver_modules
from optverify.paper_suite.run import run


def run_grid(
    solver: str,
    n: int,
    strides: Mapping[int, int],
    channels: Sequence[str],
    seeds: int,
    cache: Path,
) -> list[dict[str, Any]]:
    """One row per run. `strides` maps each budget to the stride of its problems."""
    solve = resolve_name(SOLVERS[solver])
    cache.mkdir(parents=True, exist_ok=True)
    path = cache / f"{solver}-n{n}-{code_fingerprint(*solver_modules(solver))}.sqlite"
    rows = []
    # One thread is fastest on matrices this small, and rounds alike on any number of cores.
    with closing(sqlite3.connect(path, timeout=60)) as store, threadpool_limits(1):
        store.execute("CREATE TABLE IF NOT EXISTS runs (key TEXT PRIMARY KEY, row TEXT)")
        finished = dict(store.execute("SELECT key, row FROM runs"))
        for budget, stride in strides.items():
            for problem, channel, seed in product(list(PROBLEMS)[::stride], channels, range(seeds)):
                key = f"{problem} {channel} {seed} {budget}"
                if key not in finished:
                    row = run(solve, Instance(problem, channel, n, seed), budget)
                    finished[key] = json.dumps(row)
                    with store:
                        store.execute("REPLACE INTO runs VALUES (?, ?)", (key, finished[key]))
                rows.append({"solver": solver, **json.loads(finished[key])})
    return rows
