"""Tables derived from the raw ones, so that the report has only to draw."""

import pandas as pd

from optverify.storage.tables import Tables

# table: what goes along the horizontal axis, and the measures to summarise over cases
CURVES = {
    "invariance": ("rate", ["gradient_change", "hessian_change", "drift_miss"]),
    "interpolation": ("ridge", ["residual"]),
    "ridge_benefit": ("ridge", ["gradient_error_ratio", "hessian_error_ratio"]),
    "ratio": ("drift", ["wrong_accept", "wrong_reject"]),
    "nonlinear": ("span", ["drift_bias", "gradient_bias"]),
    "closed_loop": ("rate", ["regret", "bad_steps"]),
    "jumps": ("strength", ["regret"]),
    "moving_optimum": ("strength", ["regret"]),
}


def bad_steps(closed_loop: pd.DataFrame) -> pd.DataFrame:
    """For each toy and rate, the bad steps accepted with the time column less those without."""
    counts = closed_loop.pivot(index=["case", "rate"], columns="variant", values="bad_steps")
    extra = (counts["tobyqa-trust-region"] - counts["no-time"]).reset_index(name="extra_bad_steps")
    return extra.assign(variant=["drift" if rate else "no-drift" for rate in extra.rate])


def curves(tables: Tables) -> pd.DataFrame:
    """The mean, the median and the 10th and 90th percentiles over cases."""
    by_kind = {str(kind): rows for kind, rows in tables["limits"].groupby("kind")}
    sources = {**tables, **by_kind}
    parts = []
    for name, (axis, measures) in CURVES.items():
        for measure in measures:
            groups = sources[name].rename(columns={axis: "x"}).groupby(["variant", "x"])[measure]
            summary = {
                "mean": groups.mean(),
                "median": groups.median(),
                "low": groups.quantile(0.1),
                "high": groups.quantile(0.9),
            }
            parts.append(pd.DataFrame(summary).reset_index().assign(table=name, measure=measure))
    return pd.concat(parts)
