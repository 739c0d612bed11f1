"""Paired regret ratios with their 95% bounds."""

import pandas as pd

from benchmarks.spaces.runs import OURS
from optverify.stats.resampling import ratio_interval

BLOCK, CASE = ["constrained", "budget", "drift"], ["problem", "seed"]


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per block, method of ours and rival, on the cases that both ran."""
    ours = runs.method.isin(OURS)
    joined = runs[ours].merge(runs[~ours], on=BLOCK + CASE, suffixes=("", "_rival"))
    rows = []
    for key, pairs in joined.groupby([*BLOCK, "method", "method_rival"]):
        totals = pairs.groupby("problem")[["regret", "regret_rival"]].sum()
        low, high = ratio_interval(*totals.to_numpy().T)
        rows.append(
            dict(zip([*BLOCK, "method", "rival"], key, strict=True))
            | {
                "pairs": len(pairs),
                "regret": pairs.regret.mean(),
                "rival_regret": pairs.regret_rival.mean(),
                "ratio": pairs.regret.mean() / pairs.regret_rival.mean(),
                "ratio_low": low,
                "ratio_high": high,
                "feasible": pairs.feasible.mean(),
                "rival_feasible": pairs.feasible_rival.mean(),
                "seconds": pairs.seconds.mean(),
                "rival_seconds": pairs.seconds_rival.mean(),
            }
        )
    return pd.DataFrame(rows)


def by_problem(runs: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean regret, over the seeds that it ran."""
    return runs.pivot_table("regret", [*BLOCK, "problem"], "method")
