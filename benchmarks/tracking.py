"""The figures of docs/tracking.md.

python -m benchmarks.tracking results/recorded/tracking   # regrets and times of a finished run
python -m benchmarks.tracking --long 100000               # a suggestion's cost as a run grows
"""

import argparse
import pickle
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import tobyqa
from optverify.stats.resampling import ratio_interval
from optverify.storage.tables import read_table

OURS = "tobyqa-track"
LEAD_IN, SPAN = 150, 150  # trials that are asked for before a mark: untimed, then timed


def compare(folder: Path) -> None:
    runs = read_table(folder / "stage2" / "scores.csv")
    means = runs.pivot_table("mean_regret", "unit", "method", sort=False, margins=True)
    print(means.to_string(float_format="%.2f"))
    pairs = runs[runs.method == OURS].merge(runs, on=["unit", "seed"], suffixes=("", "_rival"))
    for rival, both in pairs[pairs.method_rival != OURS].groupby("method_rival"):
        ours, theirs = both.groupby("unit")[["mean_regret", "mean_regret_rival"]].mean().T.values
        low, high = ratio_interval(ours, theirs)
        ms = 1e3 * both[["optimizer_seconds", "optimizer_seconds_rival"]].mean().values
        print(
            f"{rival}, {len(both)} pairs: {ours.mean():.3f} / {theirs.mean():.3f} = "
            f"{ours.sum() / theirs.sum():.2f} ({low:.2f} to {high:.2f}); "
            f"{ms[0]:.1f} / {ms[1]:.1f} ms a trial"
        )


def long_run(length: int, every: bool) -> None:
    """On a 4-D bowl whose centre swings. Unless `every`, most trials are supplied results."""
    names, rng, rows = "abcd", np.random.default_rng(0), []
    opt = tobyqa.Optimizer(dict.fromkeys(names, tobyqa.Float(0, 1)), None, goal="track")
    for mark in [mark for mark in (300, 3000, 30_000) if mark < length] + [length]:
        seconds, regrets = [], []
        for number in range(opt.evaluated, mark):
            centre = 0.5 + 0.25 * np.sin(number / np.array([23, 37, 51, 79]))
            level = number / 100 + 0.03 * rng.standard_normal()
            if not every and number < mark - SPAN - LEAD_IN:
                point = (centre + 0.15 * rng.standard_normal(4)).clip(0, 1)
                value = level + 2 * ((point - centre) ** 2).sum()
                opt.add(dict(zip(names, point.tolist(), strict=True)), value)
                continue
            began = time.process_time()
            trial = opt.ask()
            regrets.append(2 * ((np.array([*trial.params.values()]) - centre) ** 2).sum())
            opt.tell(trial, level + regrets[-1])
            seconds.append(time.process_time() - began)
        rows.append(
            {"trials": mark, "ms": 1e3 * np.mean(seconds[-SPAN:])}
            | {"regret": np.mean(regrets[-SPAN:]), "rules_kB": len(pickle.dumps(opt.rules)) / 1e3}
        )
    print(pd.DataFrame(rows).to_string(index=False, float_format="%.3g"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tracking", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("results/recorded/tracking"))
    parser.add_argument("--long", type=int, metavar="TRIALS")
    parser.add_argument("--every", action="store_true", help="ask for every trial of a long run")
    given = parser.parse_args()
    with threadpool_limits(1):
        long_run(given.long, given.every) if given.long else compare(given.folder)


if __name__ == "__main__":
    main()
