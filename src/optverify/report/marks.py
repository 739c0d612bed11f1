"""Marks that show every seed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes


def dots(axis: Axes, place: int, values: pd.Series, shade: str) -> None:
    """Seeds are stacked in order, so that equal values stay visible."""
    heights = place + np.linspace(-0.28, 0.28, len(values) + 2)[1:-1]
    axis.plot(values.to_numpy(), heights, "o", ms=3.2, color=shade, alpha=0.65, mew=0)


def strip(axis: Axes, place: int, values: pd.Series, span: np.ndarray, shade: str) -> None:
    """Every seed as a dot, with the mean and its interval."""
    dots(axis, place, values, shade)
    if np.isfinite(span).all():
        axis.plot(span[1:], [place, place], color=shade, lw=2)
    axis.plot(span[0], place, "D", color=shade, ms=5.5, mec="white")
