"""Q-Mamba's figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from optverify.report.marks import strip
from optverify.report.style import BLACK, Panels, colour, named, panels
from optverify.studies.qmamba.measures import GAIN, HELD_OUT_PERF, LOG_ERROR, PERF
from optverify.studies.qmamba.settings import (
    LOG_CONSTANT,
    LONG,
    MAIN,
    METHODS,
    OURS,
    QMambaSettings,
)
from optverify.studies.qmamba.variants import LABELS
from qmamba.registry import CONTROLS, ONLINE

STATELESS = (*CONTROLS, "schedule", LOG_CONSTANT)


def against_rivals(
    pairs: pd.DataFrame, tests: pd.DataFrame, measure: str, method: str = MAIN
) -> Panels:
    tests = tests[tests.method == method]
    algorithms = list(tests.algorithm.unique())
    rivals = [rival for rival in METHODS if rival in set(tests.baseline)]
    figure, axes = panels(len(algorithms), height=1 + 0.26 * len(rivals), share_y=True)
    whose = "ours" if method == OURS else "Q-Mamba"
    what = "log₁₀ error" if measure == LOG_ERROR else "Perf"
    for axis, algorithm in zip(axes, algorithms, strict=True):
        _differences(axis, pairs[pairs.method == method], tests, (algorithm, measure), rivals)
        axis.set(title=algorithm.title(), xlabel=f"{what}: {whose} minus the other")
    return figure


def against_ablations(pairs: pd.DataFrame, tests: pd.DataFrame) -> Panels:
    figure, axes = panels(2, height=1 + 0.26 * len(LABELS), share_y=True)
    titles = {PERF: "test functions", HELD_OUT_PERF: "held-out training functions"}
    for axis, (measure, title) in zip(axes, titles.items(), strict=True):
        _differences(axis, pairs, tests, ("alg0", measure), list(LABELS))
        axis.set(title=title, xlabel="the paper's setting's Perf minus the variant's")
    return figure


def transfer(pairs: pd.DataFrame, tests: pd.DataFrame) -> Panels:
    rivals = list(tests[tests.measure == GAIN].baseline.sort_values(key=_by_method))
    figure, (axis,) = panels(height=0.8 + 0.3 * len(rivals))
    _differences(axis, pairs, tests, ("alg0", GAIN), rivals)
    axis.set_xlabel("Q-Mamba's gain minus the other's")
    axis.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def curves(table: pd.DataFrame, x: str, y: str, label: str) -> Panels:
    """A panel for each algorithm, and a line for each method."""
    groups = table.groupby("algorithm")
    figure, axes = panels(groups.ngroups, height=2.8)
    for axis, (algorithm, rows) in zip(axes, groups, strict=True):
        for method in sorted(set(rows.method) & set(METHODS), key=METHODS.index):
            line = rows[rows.method == method]
            axis.plot(
                line[x],
                line[y],
                label=named(method),
                color=colour(method),
                marker="." * (len(line) < 10),
                ls=_dashes(method),
                lw=2.4 if method == MAIN else 1.2,
            )
        axis.set(title=str(algorithm).title(), xlabel=x)
        axis.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=5))
    axes[0].set_ylabel(label)
    figure.legend(*axes[0].get_legend_handles_labels())
    return figure


def long_training(learning: pd.DataFrame, settings: QMambaSettings) -> Panels:
    """Its checkpoints, and the best one of each method that learns from episodes of its own."""
    groups = learning.groupby("algorithm")
    figure, axes = panels(groups.ngroups, height=2.8)
    for axis, (algorithm, rows) in zip(axes, groups, strict=True):
        line = rows[rows.method == LONG]
        updates = line.checkpoint * settings.long_updates / len(line)
        axis.plot(updates, line.perf, label=named(LONG), color=colour(LONG), marker=".", lw=2)
        for method in (*ONLINE, *STATELESS):
            if len(perf := rows.perf[rows.method == method]):
                style: dict[str, Any] = {"color": colour(method), "ls": _dashes(method), "lw": 1.2}
                axis.axhline(perf.max(), label=named(method), **style)
        axis.axvline(settings.budgets()[str(algorithm)].updates, color=colour(MAIN), lw=0.8)
        axis.set(title=str(algorithm).title(), xlabel="updates", xlim=0)
    axes[0].set_ylabel("Perf on the held-out functions")
    figure.legend(*axes[0].get_legend_handles_labels())
    return figure


def _dashes(method: str) -> str:
    return "--" if method in (*ONLINE, OURS) else ":" if method in STATELESS else "-"


def _by_method(methods: pd.Series) -> pd.Series:
    return methods.map(METHODS.index)


def _differences(
    axis: Axes,
    pairs: pd.DataFrame,
    tests: pd.DataFrame,
    where: tuple[str, str],
    baselines: Sequence[str],
) -> None:
    pairs, tests = (t[(t.algorithm == where[0]) & (t.measure == where[1])] for t in (pairs, tests))
    for row in tests[tests.baseline.isin(baselines)].itertuples():
        span = np.array([row.mean_difference, row.ci_low, row.ci_high])
        seeds = pairs[pairs.baseline == row.baseline].difference
        shade = colour(MAIN if row.baseline in LABELS else row.baseline)
        strip(axis, baselines.index(row.baseline), seeds, span, shade)
    axis.axvline(0, color=BLACK, lw=0.8)
    axis.set_yticks(range(len(baselines)), [LABELS.get(name) or named(name) for name in baselines])
    axis.set_ylim(len(baselines) - 0.4, -0.6)
    axis.xaxis.set_major_locator(MaxNLocator(nbins=4, min_n_ticks=3))
