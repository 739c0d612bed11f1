"""A solver's runs in one dimension. Each is stored as it ends, and is never made twice."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from pkgutil import resolve_name
from typing import Any

import scipy.linalg  # noqa: F401 - only a library that is loaded can have its threads limited
from threadpoolctl import threadpool_limits

from optverify.storage.cache import Cache
from optverify.storage.fingerprint import code_fingerprint, digest
from optverify.studies.base import Rows, Study
from optverify.studies.paper_suite.oracle import Instance
from optverify.studies.paper_suite.problems import PROBLEMS
from optverify.studies.paper_suite.registry import SOLVERS, solver_modules
from optverify.studies.paper_suite.run import run as solved


def planned(
    n: int, strides: Mapping[int, int], channels: Sequence[str], seeds: int
) -> list[tuple[Instance, int]]:
    """Instances with their budgets. `strides` maps each budget to the stride of its problems."""
    return [
        (Instance(problem, channel, n, seed), budget)
        for budget, stride in strides.items()
        for problem, channel, seed in product(list(PROBLEMS)[::stride], channels, range(seeds))
    ]


def run(study: Study, work: dict[str, Any]) -> Rows:
    solver, cache = work["solver"], Cache(study.cache / "paper_suite")
    solve, code = resolve_name(SOLVERS[solver]), code_fingerprint(*solver_modules(solver))
    rows = []
    # One thread is fastest on matrices this small, and rounds alike on any number of cores.
    with threadpool_limits(1):
        for case in planned(work["n"], dict(work["strides"]), work["channels"], work["seeds"]):
            row = cache.get_or_make(digest(solver, code, *case), partial(solved, solve, *case))
            rows.append({"solver": solver, **row})
    return {"runs": rows}
