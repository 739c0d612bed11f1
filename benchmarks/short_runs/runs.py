"""The grid of runs. Each is stored under its code and its case, so none is paid for twice."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.short_runs.cases import DRIFTS, Case
from benchmarks.short_runs.landscapes import Maker
from optverify.methods.registry import method_class, method_module
from optverify.storage.cache import Store
from optverify.storage.fingerprint import code_fingerprint, digest

OURS = "tobyqa"
QUICK_RIVALS = ("random", "quadratic-dfo", "optuna-tpe")
METHODS = (OURS, *QUICK_RIVALS, "optuna-gp", "gp-bo", "gp-time")


@dataclass(frozen=True)
class Block:
    budget: int
    drifts: tuple[str, ...]
    seeds: Mapping[str, int]  # per method: the slow ones run on the first few of the same seeds


def _with_quick_rivals(seeds: int, slow: Mapping[str, int]) -> dict[str, int]:
    return dict.fromkeys((OURS, *QUICK_RIVALS), seeds) | dict(slow)


BLOCKS = (
    Block(30, ("linear",), _with_quick_rivals(4, {"optuna-gp": 3, "gp-bo": 1, "gp-time": 2})),
    Block(30, ("jumps",), _with_quick_rivals(4, {"optuna-gp": 4, "gp-bo": 1})),
    Block(30, ("none",), _with_quick_rivals(4, {"optuna-gp": 4, "gp-bo": 2})),
    Block(100, ("linear",), _with_quick_rivals(1, {"optuna-gp": 1, "gp-bo": 1})),
    Block(30, DRIFTS[3:], _with_quick_rivals(1, {"optuna-gp": 1})),
)


def run(method: str, case: Case) -> dict[str, float]:
    """The regret of the recommendation, and the CPU time that the method took per trial."""
    search = method_class(method)(case.start, case.budget, case.key)
    seconds = 0.0
    for trial, now in enumerate(case.times.tolist()):
        began = time.process_time()
        point = search.ask(now)
        asked = time.process_time()
        loss = case.observe(point, trial)
        observed = time.process_time()
        search.tell(point, now, loss)
        seconds += asked - began + time.process_time() - observed
    return {"regret": case.regret(np.asarray(search.recommend())), "seconds": seconds / case.budget}


def run_grid(
    problems: Mapping[int, Mapping[str, Maker]], methods: list[str], cache: Path
) -> Iterator[dict[str, Any]]:
    """One row per run. `problems` maps a budget to the problems that are run at it."""
    code = {method: code_fingerprint(method_module(method)) for method in methods}
    store = Store(cache)
    for block in BLOCKS:
        for case in _cases(block, problems[block.budget]):
            fingerprint = case.fingerprint()
            for method in methods:
                if case.seed < block.seeds.get(method, 0):
                    key = digest(method, code[method], fingerprint)
                    if (row := store.get(key)) is None:
                        row = run(method, case)
                        store.put(key, row)
                    names = {"budget": case.budget, "drift": case.drift, "problem": case.problem}
                    yield names | {"seed": case.seed, "method": method} | row


def time_side_by_side(problems: Mapping[str, Maker], rival: str) -> Iterator[dict[str, Any]]:
    """Never stored, and run in turns, so that both methods meet the same load on the machine."""
    cases = [Case(problem, maker, "linear", 0, 30) for problem, maker in problems.items()]
    for method in OURS, rival:
        run(method, cases[0])  # pays for imports
    for case in cases:
        seconds = {f"{method}_seconds": run(method, case)["seconds"] for method in (OURS, rival)}
        yield {"problem": case.problem} | seconds


def _cases(block: Block, problems: Mapping[str, Maker]) -> Iterator[Case]:
    for seed in range(max(block.seeds.values())):
        for drift in block.drifts:
            for problem, maker in problems.items():
                yield Case(problem, maker, drift, seed, block.budget)
