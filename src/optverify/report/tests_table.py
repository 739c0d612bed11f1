"""Paired tests as a table for people."""

from collections.abc import Callable, Mapping

import pandas as pd


def readable(
    tests: pd.DataFrame, shown: Callable[[float, str], str], headings: Mapping[str, str]
) -> pd.DataFrame:
    """`shown` writes a difference in a measure. The second column is the scope, as tabulated."""
    return tests[[tests.columns[1], "method", "baseline"]].assign(
        **{
            "measure": tests.measure.replace(headings),
            **estimates(tests, lambda column: column.combine(tests.measure, shown)),
            "p": tests.p_value,
            "Holm p": tests.p_holm,
        }
    )


def estimates(tests: pd.DataFrame, shown: Callable[[pd.Series], pd.Series]) -> dict[str, pd.Series]:
    """The columns on each test's effect. `shown` writes a column of differences."""
    names = ("mean_difference", "ci_low", "ci_high", "median_difference")
    mean, low, high, median = (shown(tests[name]).astype(str) for name in names)
    return {
        "difference": mean,
        "95% interval": (low + " to " + high).where(tests.ci_high < float("inf")),
        "median": median,
        "won": tests.share_won.map("{:.0%}".format),
    }
