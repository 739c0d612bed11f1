"""Runs the short-run study, and gives our regret over each rival's with its 95% bounds."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd

from optverify.stats.resampling import ratio_interval
from optverify.storage.tables import read_table, write_table

ROOT, OURS = Path(__file__).parents[1], "tobyqa"


def read_runs(folder: Path) -> pd.DataFrame:
    if (folder / "stage2").exists():
        return read_table(folder / "stage2" / "scores.csv")
    runs = read_table(folder / "runs.csv")  # as release 0.1.0 stored them
    runs = runs.assign(scenario=runs.drift.where(runs.budget == 30, "large"))
    return runs.rename(
        columns={"problem": "unit", "regret": "score", "seconds": "optimizer_seconds"}
    )


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per scenario and rival, on the seeds that both it and our method ran."""
    pairs = runs[runs.method == OURS].merge(
        runs[runs.method != OURS], on=["scenario", "unit", "seed"], suffixes=("", "_rival")
    )
    rows = []
    for (scenario, rival), both in pairs.groupby(["scenario", "method_rival"], sort=False):
        ours, theirs = both.groupby("unit")[["score", "score_rival"]].sum().to_numpy().T
        low, high = ratio_interval(ours, theirs)
        rows.append(
            {
                "budget": 100 if scenario == "large" else 30,
                "drift": scenario.replace("large", "linear"),
            }
            | {"rival": rival, "pairs": len(both)}
            | {"regret": both.score.mean(), "rival_regret": both.score_rival.mean()}
            | {"ratio": ours.sum() / theirs.sum(), "ratio_low": low, "ratio_high": high}
            | {"share_won": (both.score < both.score_rival).mean()}
            | {
                "seconds": both.optimizer_seconds.mean(),
                "rival_seconds": both.optimizer_seconds_rival.mean(),
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.short_runs", description=__doc__)
    parser.add_argument("--rivals", nargs="+", help="only these")
    parser.add_argument("--tuning", action="store_true", help="not the held-out problems")
    parser.add_argument("--out", type=Path, default=Path("results/short-runs"), help="the tables")
    parser.add_argument("--summary-only", action="store_true", help="of the runs in --out")
    given, for_snakemake = parser.parse_known_args()
    if not given.summary_only:
        settings = {"results": f"{given.out.parent}/", "name": given.out.name}
        settings |= {"methods": json.dumps([OURS, *given.rivals])} if given.rivals else {}
        settings |= {"task_settings": "{problems: tuning}"} if given.tuning else {}
        command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
        command += ["--configfile", ROOT / "config/records/short-runs.yaml", "--config"]
        if subprocess.call([*command, *map("=".join, settings.items()), *for_snakemake]):
            sys.exit(1)
    summary = summarise(read_runs(given.out))
    write_table(summary, given.out / "summary.csv", float_format="%.4g")
    print(summary.to_string(index=False, float_format="%.3g"))


if __name__ == "__main__":
    main()
