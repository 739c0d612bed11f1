"""Paired regret ratios with their 95% bounds, and time per suggestion."""

import numpy as np
import pandas as pd

from benchmarks.short_runs.runs import OURS

CASE = ["problem", "seed"]
RESAMPLES = 10_000


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per budget, drift and rival, on the cases that both it and our method ran."""
    rows = []
    for (budget, drift), block in runs.groupby(["budget", "drift"], sort=False):
        ours = block[block.method == OURS]
        for rival, theirs in block[block.method != OURS].groupby("method", sort=False):
            pairs = ours.merge(theirs, on=CASE, suffixes=("", "_rival"))
            low, high = ratio_bounds(pairs)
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


def ratio_bounds(pairs: pd.DataFrame) -> tuple[float, float]:
    """Whole problems are resampled, with their seeds, so the bounds speak of unseen problems."""
    totals = pairs.groupby("problem")[["regret", "regret_rival"]].sum().to_numpy()
    draws = np.random.default_rng(0).integers(len(totals), size=(RESAMPLES, len(totals)))
    ours, theirs = totals[draws].sum(axis=1).T
    low, high = np.quantile(ours / theirs, [0.025, 0.975])
    return float(low), float(high)
