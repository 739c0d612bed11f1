"""Run the grid, or what is missing of it: python -m benchmarks.short_runs"""

import argparse
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from benchmarks.short_runs import landscapes
from benchmarks.short_runs.runs import METHODS, OURS, run_grid, time_side_by_side
from benchmarks.short_runs.summary import summarise
from optverify.methods.registry import method_module
from optverify.storage.provenance import write_provenance
from optverify.storage.tables import write_csv

RESULTS, CACHE = Path("results/short-runs"), Path("results/cache/short_runs")


def write_summary(folder: Path) -> None:
    summary = summarise(pd.read_csv(folder / "runs.csv"))
    write_csv(summary, folder / "summary.csv", float_format="%.4g")
    print(summary.to_string(index=False, float_format="%.3g"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.short_runs", description=__doc__)
    parser.add_argument("--rivals", nargs="+", choices=METHODS[1:], default=METHODS[1:])
    parser.add_argument("--tuning", action="store_true", help="not the held-out problems")
    parser.add_argument("--sweep", nargs=2, metavar=("CSV", "COLUMN"), help="one more to tune on")
    parser.add_argument("--out", type=Path, default=RESULTS, help="folder for the tables")
    parser.add_argument("--summary-only", action="store_true", help="from the runs.csv in --out")
    arguments = parser.parse_args()
    if arguments.summary_only:
        write_summary(arguments.out)
        return
    if arguments.sweep and not arguments.tuning:
        parser.error("--sweep needs --tuning")

    problems = {30: landscapes.HELD_OUT, 100: landscapes.HELD_OUT_LARGE}
    if arguments.tuning:
        problems = {30: dict(landscapes.TUNING), 100: landscapes.TUNING_LARGE}
    if arguments.sweep:
        problems[30]["sweep"] = landscapes.sweep(Path(arguments.sweep[0]), arguments.sweep[1])
    methods = [OURS, *arguments.rivals]
    runs = pd.DataFrame(tqdm(run_grid(problems, methods, CACHE), unit=" runs"))

    code = {method: [method_module(method)] for method in methods}
    write_provenance(arguments.out, code, problems="tuning" if arguments.tuning else "held-out")
    write_csv(runs, arguments.out / "runs.csv", float_format="%.6g")
    write_summary(arguments.out)
    if "optuna-gp" in methods:
        times = pd.DataFrame(time_side_by_side(problems[30], "optuna-gp"))
        write_csv(times, arguments.out / "seconds.csv", float_format="%.4g")
        print(times.mean(numeric_only=True).to_string())


if __name__ == "__main__":
    main()
