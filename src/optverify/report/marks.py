"""Marks that show every seed."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from optverify.report.style import BLACK, Panels, colour, panels, plain
from optverify.stats.wording import Scale


def dots(axis: Axes, place: int, values: pd.Series, shade: str) -> None:
    """Seeds are stacked in order, so that equal values stay visible."""
    heights = place + np.linspace(-0.28, 0.28, len(values) + 2)[1:-1]
    alpha = 0.65 if len(values) < 30 else 0.25  # or they would hide the interval
    axis.plot(values.to_numpy(), heights, "o", ms=3.2, color=shade, alpha=alpha, mew=0)


def strip(axis: Axes, place: int, values: pd.Series, span: np.ndarray, shade: str) -> None:
    """Every seed as a dot, with the mean and its interval."""
    dots(axis, place, values, shade)
    if np.isfinite(span).all():
        axis.plot(span[1:], [place, place], color=BLACK, lw=1.6)
    axis.plot(span[0], place, "D", color=shade, ms=5, mec=BLACK)


def differences(
    pairs: pd.DataFrame, tests: pd.DataFrame, scale: Scale, names: Sequence[str]
) -> Panels:
    """A strip for each row of `tests`, with its name above it."""
    figure, (axis,) = panels(height=0.6 + 0.52 * len(tests))
    keys = [tests.columns[1], "measure", "method", "baseline"]
    by_comparison, edge = dict(iter(pairs.groupby(keys).difference)), axis.get_yaxis_transform()
    for row, (test, name) in enumerate(zip(tests.itertuples(), names, strict=True)):
        place, values = 2 * row, by_comparison[tuple(getattr(test, key) for key in keys)]
        span = scale.factor * np.array([test.mean_difference, test.ci_low, test.ci_high])
        strip(axis, place, scale.factor * values, span, colour(test.method))
        margin = scale.factor * scale.sign * test.least_gain
        axis.plot([margin] * 2, [place - 0.4, place + 0.4], color=BLACK, ls=":", lw=1.2)
        axis.plot([0, 0], [place - 0.45, place + 0.45], color=BLACK, lw=0.8)
        text = plain(fill(name, 60))
        axis.text(0, place - 0.5, text, transform=edge, size=8, va="bottom", in_layout=False)
    axis.set(
        xlabel=plain(f"difference, {scale.unit}"), ylim=(2 * len(tests) - 1.3, -1.6), yticks=[]
    )
    axis.spines.left.set_visible(False)
    return figure
