"""The grid of runs. Each answer is stored under its code and its case, and paid for once."""

import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.spaces.cases import PROBLEMS, Case, load
from optverify.storage.cache import Cache
from optverify.storage.fingerprint import code_fingerprint, digest


@dataclass(frozen=True)
class Method:
    file: str
    options: dict[str, Any] = field(default_factory=dict)
    pace: str = "quick"  # slower ones run on the first few of the same seeds
    plain: str | None = None  # the method that it equals where there are no conditions

    @property
    def module(self) -> str:
        return f"benchmarks.spaces.{self.file}"


OURS = {"tobyqa": Method("ours"), "tobyqa-sampler": Method("ours", {"through_optuna": True})}
TPE, GP = {"sampler": "TPESampler"}, {"sampler": "GPSampler"}
RIVALS = {
    "random": Method("optuna_rivals", {"sampler": "RandomSampler"}),
    "optuna-tpe": Method("optuna_rivals", TPE),
    "optuna-tpe-group": Method("optuna_rivals", TPE | {"group": True}, plain="optuna-tpe"),
    "optuna-gp": Method("optuna_rivals", GP, "gp"),
    "optuna-gp-flat": Method("optuna_rivals", GP | {"flat": True}, "gp", plain="optuna-gp"),
    "smac": Method("smac_rival", pace="smac"),
}
METHODS = OURS | RIVALS


@dataclass(frozen=True)
class Block:
    constrained: bool
    budget: int
    drift: str
    seeds: dict[str, int]  # by pace


BLOCKS = (  # SMAC3 takes no measured constraints
    Block(False, 30, "none", {"quick": 6, "gp": 6, "smac": 2}),
    Block(False, 30, "linear", {"quick": 4, "gp": 2, "smac": 1}),
    Block(True, 30, "none", {"quick": 6, "gp": 4}),
    Block(True, 30, "linear", {"quick": 4, "gp": 2}),
    Block(False, 100, "none", {"quick": 2, "gp": 2, "smac": 1}),
    Block(False, 100, "linear", {"quick": 2, "gp": 1, "smac": 1}),
    Block(True, 100, "none", {"quick": 2, "gp": 1}),
    Block(True, 100, "linear", {"quick": 2, "gp": 1}),
)


def run(method: Method, case: Case) -> dict[str, Any]:
    """The answer, and the CPU time of a trial, the look-up in the table included."""
    search, trials = import_module(method.module).search, itertools.count()
    began = time.process_time()
    answer = search(
        case.problem.table.axes,
        case.budget,
        case.key,
        lambda params: case.observe(params, next(trials)),
        **method.options,
    )
    plain = {name: np.asarray(value).item() for name, value in answer.items()}
    return {"answer": plain, "seconds": (time.process_time() - began) / case.budget}


def run_grid(
    problems: Iterable[str],
    blocks: Sequence[Block],
    methods: Sequence[str],
    cache: Path,
    cached_only: Sequence[str] = (),
) -> Iterator[dict[str, Any]]:
    """One row per run. The methods in `cached_only` give the runs that are stored, and no more."""
    store = Cache(cache)
    code = {name: code_fingerprint(METHODS[name].module) for name in methods}
    for block, case in _cases(list(problems), blocks, cache):
        fingerprint = case.fingerprint()
        conditional = any(axis.parent for axis in case.problem.table.axes)
        for name in methods:
            method = METHODS[name if conditional else METHODS[name].plain or name]
            if case.seed >= block.seeds.get(method.pace, 0):
                continue
            key = digest(method.options, code[name], fingerprint)
            if name in cached_only and store.get(key) is None:
                continue
            result = store.get_or_make(key, partial(run, method, case))
            yield {
                "constrained": block.constrained,
                "budget": case.budget,
                "drift": case.drift,
                "problem": case.problem.name,
                "conditional": conditional,
                "seed": case.seed,
                "method": name,
                **case.problem.score(result["answer"]),
                "seconds": result["seconds"],
            }


def _cases(problems: list[str], blocks: Sequence[Block], cache: Path) -> Iterator[Any]:
    for block in blocks:
        for seed, name in itertools.product(range(max(block.seeds.values())), problems):
            if PROBLEMS[name] or not block.constrained:
                problem = load(name, block.constrained, cache)
                yield block, Case(problem, block.drift, block.budget, seed)
