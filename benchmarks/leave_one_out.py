"""What each part of the default rules earns: python -m benchmarks.leave_one_out

A part is switched off through the table of constants, and the same tuning problems are run with
and without it. The ratio is of regrets, so above 1 the part pays.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from optverify.methods.cube import Cube
from optverify.methods.drift_aware import Tobyqa, TobyqaTrack
from optverify.stats.paired import paired_test
from optverify.storage.cache import Cache
from optverify.storage.fingerprint import code_fingerprint, digest
from optverify.storage.provenance import write_provenance
from optverify.storage.tables import read_table, write_table
from optverify.studies.paper_suite.channels import CHANNELS
from optverify.studies.paper_suite.hypotheses import TUNED_ON
from optverify.studies.paper_suite.oracle import Instance
from optverify.studies.paper_suite.run import run
from optverify.studies.paper_suite.solvers.default_rules import adaptive
from optverify.studies.stage2.search import search
from optverify.tasks.base import Context, Task
from optverify.tasks.landscapes import problems as landscapes
from optverify.tasks.landscapes.task import LandscapeTask
from optverify.tasks.tracking import problems as moving
from optverify.tasks.tracking.task import TrackingTask
from tobyqa.rules.adaptive import constants as c

ROOT = Path(__file__).parents[1]
DRIFTS = ("none", "linear", "jumps", "wandering", "uneven", "moving", "windows")
OFF = (1e-12, 1e-3)  # a prior that holds a variance at nothing
Changes = dict[str, Any]


def _without(table: str, *names: str, value: Any = OFF) -> Changes:
    return {table: getattr(c, table) | dict.fromkeys(names, value)}


wide, track = partial(_without, "VARIANCE_PRIORS"), partial(_without, "TRACK_PRIORS")
local = partial(_without, "FIRST_WEIGHTS", value=0.0)
PARTS: dict[str, dict[str, Changes]] = {
    "wide": {
        "quadratic term": wide("quadratic"),
        "slope term": wide("slope"),
        "curves along axes": wide("curves"),
        "bowl about the centre": wide("bowl") | {"BOWL": 0.0},
        "wandering level": wide("wander"),
        "change of shape": wide("reshaping"),
        "jumps in level": {"MOST_JUMPS": 0},
        "warp": {"USUAL_KNEE": 1000.0, "KNEE_LOG_SD": 0.01},
        "distant candidates": {"DISTANT": 0},
        "falling optimism": {"LAST_OPTIMISM": c.OPTIMISM},
        "untried answer": {"CAUTION": 1e3},
    },
    "local": {
        "slope that moves": local("moving"),
        "walk in time": local("walk"),
        "waves in time": local("wave"),
        "radial terms": local("bowl", "lopsided", "wall"),
        "terms along axes": local("axis_square", "axis_cube", "axis_fourth"),
        "noise that grows with the value": local("height"),
        "learned metric": {"STRETCH_RATE": 0.0},
        "scaling of axes": {"AXIS_RATE": 0.0},
        "visits to the centre": {"VISIT_EVERY": 10**9},
    },
    "track": {
        "process in space": track("lasting", "regime", "changing"),
        "slopes and curves": track("slope", "tilting", "curves"),
        "doubt far from the basin": track("far"),
        "fading basin": track("fading"),
        "velocity": track("centre_glide"),
        "turning metric": track("turn"),
        "cycles": {"CYCLE_COST": 1e9},
        "jumps": {"JUMP_COST": 1e9},
        "scouting": {"FIRST_SCOUT": 10**9},
    },
}


def searched(kind: type[Task], method: type[Tobyqa], trials: int, drift: str, seed: int) -> float:
    task = kind.in_context(Context(trials, drift), seed, {"problems": "tuning"})
    found = search(lambda cube, *given: method(*given, cube), task, Cube(task.space))
    return float(next(iter(found["budgets"][0]["scores"].values())))


@cache
def least_values() -> pd.Series:
    runs = read_table(ROOT / "results/recorded/paper-suite/runs.csv.gz")
    return runs[runs.n == 6].groupby("problem").queried.min()


def solved(channel: str, problem: str) -> float:
    """What is left at the returned point, of the gap to the best that the record knows."""
    row, least = run(adaptive, Instance(problem, channel, 6, 50), 300), least_values()[problem]
    return float(min((row["returned"] - least) / (row["start"] - least), 1.0))


class Bench(NamedTuple):
    regret: Callable[..., float]
    cases: list[tuple[Any, ...]]  # the drift first, and last what names the problem
    problem: Callable[[Any], Any]
    floor: float  # added before the logarithm, so that digits that nobody needs do not count


BENCHES = {
    "wide": Bench(
        partial(searched, LandscapeTask, Tobyqa, 30),
        [(DRIFTS[seed % len(DRIFTS)], seed) for seed in range(28 * len(landscapes.TUNING))],
        lambda seed: seed % len(landscapes.TUNING),
        0.02,
    ),
    "local": Bench(solved, list(product(CHANNELS, TUNED_ON)), str, 1e-4),
    "track": Bench(
        partial(searched, TrackingTask, TobyqaTrack, 120),
        list(product(["main"], range(2 * len(moving.TUNING)))),
        lambda seed: seed % len(moving.TUNING),
        0.0,
    ),
}


@contextmanager
def changed(changes: Changes) -> Iterator[None]:
    """A name that is not in the table is an error."""
    with patch.multiple(c, **changes or {"BOWL": c.BOWL}), threadpool_limits(1):
        yield


def log_regrets(phase: str, changes: Changes, cache: Cache) -> pd.Series:
    bench = BENCHES[phase]
    key = digest(code_fingerprint("benchmarks.leave_one_out"), phase, changes)
    with changed(changes):
        found = cache.get_or_make(key, lambda: [bench.regret(*case) for case in bench.cases])
    index = pd.MultiIndex.from_tuples([(drift, bench.problem(n)) for drift, n in bench.cases])
    return pd.Series(np.log(np.maximum(found, 0) + bench.floor), index)


def worth(phase: str, part: str, cache: Cache) -> dict[str, Any]:
    """Problems are the units of the interval."""
    losses = log_regrets(phase, PARTS[phase][part], cache) - log_regrets(phase, {}, cache)
    test, by_drift = paired_test(losses.groupby(level=1).mean()), losses.groupby(level=0).mean()
    ratio, low, high = np.exp([test.mean, test.low, test.high])
    row = {"phase": phase, "part": part, "runs": len(losses), "ratio": ratio}
    row |= {"low": low, "high": high}
    return row | {"most_useful_under": by_drift.idxmax(), "ratio_there": np.exp(by_drift.max())}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.leave_one_out", description=__doc__)
    parser.add_argument("--phases", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--cache", type=Path, default=Path("results/cache/leave-one-out"))
    parser.add_argument("--out", type=Path, default=Path("results/leave-one-out"))
    given = parser.parse_args()
    cache = Cache(given.cache)
    table = pd.DataFrame([worth(p, part, cache) for p in given.phases for part in PARTS[p]])
    write_provenance(given.out, ["benchmarks.leave_one_out"])
    write_table(table, given.out / "summary.csv", float_format="%.3g")
    print(table.to_string(index=False, float_format="%.2f"))


if __name__ == "__main__":
    main()
