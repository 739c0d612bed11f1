"""The figures of a summary. They need matplotlib."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from tobyqa.insight import Z95, Curve, Insight
from tobyqa.parameters import Listed, Parameter

if TYPE_CHECKING:
    from tobyqa.summary import Summary

GREY, BLUE, GREEN, RED = "#888888", "#0072B2", "#009E73", "#D55E00"
FAR = 200  # a value this many times worse than usual would flatten the rest of a plot
MOST_PANELS, COLUMNS, MOST_TICKS = 16, 4, 12


def plot_trials(summary: "Summary", axes: Axes | None) -> Axes:
    axes = axes or _new_figure().subplots()
    times, corrected = np.array([trial.time for trial in summary.trials]), summary.corrected
    # The first trials are spread out, so they show how far apart honest values lie.
    distances = np.abs(corrected - summary.value)
    usual = np.median(distances[np.isfinite(distances)][:10])
    shown = distances <= (FAR * usual or np.inf)
    observed = corrected + summary.offsets
    axes.plot(times[shown], observed[shown], "o", c=GREY, mfc="none", label="observed")
    axes.plot(times[shown], corrected[shown], ".", c=BLUE, label="corrected for drift")
    label = "recommendation" if summary.feasible else "nearest to feasible"
    axes.axhline(summary.value, c=GREEN, lw=1, label=label)
    if not shown.all():
        on_top, edge = np.ones((~shown).sum()), axes.get_xaxis_transform()
        label = "failed or off the scale"
        axes.plot(times[~shown], on_top, "x", c=RED, transform=edge, clip_on=False, label=label)
    axes.set(xlabel="trial" if summary.time_unit == "trial" else "time", ylabel="objective")
    if summary.time_unit == "second":
        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    axes.set_title(f"Drift: {summary.drift_text()}")
    axes.legend()
    return axes


def plot_model(insight: Insight, importance: dict[str, float], figure: Figure | None) -> Figure:
    curves = insight.curves()
    if not curves:
        raise RuntimeError("every parameter is pinned, so there is nothing to plot")
    names = sorted(curves, key=lambda name: -importance[name])[:MOST_PANELS]
    rows = math.ceil(len(names) / COLUMNS)
    columns = math.ceil(len(names) / rows)
    figure = figure or _new_figure((max(2.8 * columns, 6.4), 2.4 * rows + 0.9))
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False)
    tried = [insight.space.by_axis(trial.params) for trial in insight.trials]
    for name, axes in zip(names, panels.flat, strict=False):
        settings = [params[name] for params in tried if name in params]
        _draw_curve(axes, insight.axes.parameters[name], curves[name], settings)
        axes.set_xlabel(f"{name} (importance {importance[name]:.0%})", parse_math=False)
    for axes in panels.flat[len(names) :]:
        axes.remove()
    figure.supylabel("expected value now", fontsize="medium")
    title = "The model along each parameter, with the others as recommended"
    figure.suptitle(title, fontsize="medium")
    legend = panels[0, 0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw_curve(axes: Axes, kind: Parameter, curve: Curve, tried: list[object]) -> None:
    place = kind.index if isinstance(kind, Listed) else np.float64
    places, reach = list(map(place, curve.settings)), Z95 * curve.errors
    label = "model, with its 95% interval"
    if kind.count is not None and len(places) == kind.count and len(places) <= MOST_TICKS:
        style = "o" if kind.width > 1 else "o-"
        axes.errorbar(places, curve.values, reach, fmt=style, c=BLUE, ms=4, lw=1, label=label)
        axes.margins(x=0.15)
    else:
        axes.plot(places, curve.values, "." if kind.width > 1 else "-", c=BLUE, label=label)
        axes.fill_between(places, curve.values - reach, curve.values + reach, fc=BLUE, alpha=0.2)
    axes.axvline(place(curve.recommended), c=GREEN, lw=1, label="recommended")
    rug = [place(value) for value in tried if kind.holds(value)]  # type: ignore[arg-type]
    edge = axes.get_xaxis_transform()
    axes.plot(rug, np.full(len(rug), 0.03), "|", c=GREY, transform=edge, label="trials")
    axes.margins(y=0.12)  # room for the marks of the trials
    if isinstance(kind, Listed):
        ticks = places[:: math.ceil(len(places) / MOST_TICKS)]
        labels = [kind.titles[int(tick)][:16] for tick in ticks]
        turn = 45 if sum(map(len, labels)) > 24 else 0
        axes.set_xticks(ticks, labels, rotation=turn, parse_math=False)
    elif getattr(kind, "log", False):
        axes.set_xscale("log")
    elif kind.count and kind.count <= MOST_TICKS:
        axes.set_xticks(places[:: math.ceil(len(places) / 6)])


def _new_figure(size: tuple[float, float] | None = None) -> Figure:
    from matplotlib import pyplot  # only now, since it chooses a backend

    return pyplot.figure(figsize=size, layout="constrained")
