"""Paired tests as a table for people."""

from collections.abc import Callable, Mapping

import pandas as pd


def readable(
    tests: pd.DataFrame, shown: Callable[[float, str], str], headings: Mapping[str, str]
) -> pd.DataFrame:
    """`shown` writes a difference in a measure. The second column is the scope, as tabulated."""

    def cells(column: str) -> pd.Series:
        return tests[column].combine(tests.measure, shown).astype(str)

    interval = cells("ci_low") + " to " + cells("ci_high")
    return tests[[tests.columns[1], "method", "baseline"]].assign(
        **{
            "measure": tests.measure.replace(headings),
            "difference": cells("mean_difference"),
            "95% interval": interval.where(tests.ci_high < float("inf")),
            "median": cells("median_difference"),
            "won": tests.share_won.map("{:.0%}".format),
            "p": tests.p_value,
            "Holm p": tests.p_holm,
        }
    )
