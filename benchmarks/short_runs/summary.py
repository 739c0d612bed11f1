"""Paired regret ratios with their 95% bounds, and time per suggestion."""

import pandas as pd

from benchmarks.short_runs.runs import OURS
from optverify.stats.resampling import ratio_interval

CASE = ["problem", "seed"]


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per budget, drift and rival, on the cases that both it and our method ran."""
    rows = []
    for (budget, drift), block in runs.groupby(["budget", "drift"], sort=False):
        ours = block[block.method == OURS]
        for rival, theirs in block[block.method != OURS].groupby("method", sort=False):
            pairs = ours.merge(theirs, on=CASE, suffixes=("", "_rival"))
            totals = pairs.groupby("problem")[["regret", "regret_rival"]].sum()
            low, high = ratio_interval(*totals.to_numpy().T)
            rows.append(
                {
                    "budget": budget,
                    "drift": drift,
                    "rival": rival,
                    "pairs": len(pairs),
                    "regret": pairs.regret.mean(),
                    "rival_regret": pairs.regret_rival.mean(),
                    "ratio": pairs.regret.mean() / pairs.regret_rival.mean(),
                    "ratio_low": low,
                    "ratio_high": high,
                    "share_won": (pairs.regret < pairs.regret_rival).mean(),
                    "seconds": pairs.seconds.mean(),
                    "rival_seconds": pairs.seconds_rival.mean(),
                }
            )
    return pd.DataFrame(rows)
