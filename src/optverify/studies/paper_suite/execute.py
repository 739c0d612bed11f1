"""A solver's runs in one dimension. Each is stored as it ends, and is never made twice."""

from collections.abc import Iterable
from functools import partial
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
from optverify.studies.paper_suite.settings import Block


def planned(n: int, blocks: Iterable[Block]) -> list[tuple[Instance, int]]:
    """Instances with their budgets."""
    return [
        (Instance(problem, channel, n, seed), budget)
        for budget, stride, channel, seed in blocks
        for problem in list(PROBLEMS)[::stride]
    ]


def run(study: Study, work: dict[str, Any]) -> Rows:
    solver, cache = work["solver"], Cache(study.cache / "paper_suite")
    solve, code = resolve_name(SOLVERS[solver]), code_fingerprint(*solver_modules(solver))
    rows = []
    # One thread is fastest on matrices this small, and rounds alike on any number of cores.
    with threadpool_limits(1):
        for case in planned(work["n"], work["blocks"]):
            row = cache.get_or_make(digest(solver, code, *case), partial(solved, solve, *case))
            rows.append({"solver": solver, **row})
    return {"runs": rows}
