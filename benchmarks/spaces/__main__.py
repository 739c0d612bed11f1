"""Run the grid, or what is missing of it: python -m benchmarks.spaces"""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from benchmarks.spaces.cases import HELD_OUT, TUNING
from benchmarks.spaces.runs import BLOCKS, METHODS, OURS, RIVALS, run_grid
from benchmarks.spaces.summary import by_problem, summarise
from optverify.storage.provenance import write_provenance
from optverify.storage.tables import write_table


def main() -> None:
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # SMAC3's forest would take every core, and be slower
    installed = [name for name in RIVALS if name != "smac" or find_spec("smac")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.spaces", description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="not the held-out problems")
    parser.add_argument("--ours", nargs="*", choices=OURS, default=list(OURS))
    parser.add_argument("--rivals", nargs="*", choices=RIVALS, default=installed)
    parser.add_argument("--cached-rivals", action="store_true", help="start no run of a rival")
    parser.add_argument("--budget", type=int, choices=(30, 100), help="only this one")
    parser.add_argument("--drift", choices=("none", "linear"), help="only this one")
    parser.add_argument("--constrained", action=argparse.BooleanOptionalAction, help="only these")
    parser.add_argument("--cache", type=Path, default=Path("results/cache/spaces"))
    parser.add_argument("--out", type=Path, default=Path("results/spaces"), help="for the tables")
    chosen = parser.parse_args()

    only = {name: getattr(chosen, name) for name in ("budget", "drift", "constrained")}
    blocks = [b for b in BLOCKS if all(v in (None, getattr(b, k)) for k, v in only.items())]
    problems, methods = TUNING if chosen.tuning else HELD_OUT, chosen.ours + chosen.rivals
    cached_only = chosen.rivals if chosen.cached_rivals else ()
    grid = run_grid(problems, blocks, methods, chosen.cache, cached_only)
    runs = pd.DataFrame(tqdm(grid, unit=" runs", disable=None))

    code = [METHODS[method].module for method in methods]
    write_provenance(chosen.out, code, problems="tuning" if chosen.tuning else "held-out")
    write_table(runs, chosen.out / "runs.csv", float_format="%.6g")
    write_table(summary := summarise(runs), chosen.out / "summary.csv", float_format="%.4g")
    print(by_problem(runs).to_string(float_format="%.3f"))
    print(summary.to_string(index=False, float_format="%.3g"))


if __name__ == "__main__":
    main()
