"""Figures for the manuscript's benchmark."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullFormatter, ScalarFormatter

from optverify.report.style import BLACK, GREY, Panels, colour, named, panels
from optverify.studies.paper_suite.registry import ABLATIONS, SOLVERS

TITLES = {"whole": "This run's grid", "subset": "Shared subset"}


def beside_published(rates: pd.DataFrame) -> Panels:
    """A panel for each solver, on the whole grid where it ran there."""
    solvers = [solver for solver in SOLVERS if solver in set(rates.solver)]
    figure, axes = panels(len(solvers), height=2.0, share_y=True)
    for ax, solver in zip(axes, solvers, strict=True):
        rows = rates[rates.solver == solver]
        whole = (rows.scope == "whole").any()
        rows = rows[rows.scope == ("whole" if whole else "subset")].sort_values("part")[::-1]
        queried, returned = (rows[rows.scored == scored] for scored in ("queried", "returned"))
        _bars(ax, queried.part, queried, color=colour(solver), alpha=0.6)
        ax.plot(queried.published, queried.part, "D", color=BLACK, ms=4)
        ax.plot(returned.rate, returned.part, "o", color=BLACK, mfc="white", ms=4, clip_on=False)
        ax.set(title=named(solver) + "*" * (not whole), xlim=(0, 100), xlabel="solved, %")
    marks = [
        Patch(color=GREY, label="here, best query"),
        Line2D([], [], ls="", marker="D", color=BLACK, label="published, best query"),
        Line2D([], [], ls="", marker="o", color=BLACK, mfc="white", label="here, returned point"),
    ]
    figure.legend(marks, [str(mark.get_label()) for mark in marks])
    return figure


def data_profiles(profiles: pd.DataFrame) -> Panels:
    longest = profiles.groupby(["scope", "solver"]).budget.transform("max")
    groups = profiles[profiles.budget == longest].groupby(["scope", "n"], sort=False)
    figure, axes = panels(groups.ngroups, height=2.7, share_y=True)
    lines = {}
    for ax, ((scope, n), rows) in zip(axes, groups, strict=True):
        for solver, curve in rows.groupby("solver"):
            (lines[solver],) = ax.plot(
                curve.evaluations,
                curve.rate,
                color=colour(solver),
                lw=2.2 if solver in ("adaptive", "cubic") else 1.1,
                ls="--" if solver in ABLATIONS else "-",
            )
        ax.set(title=f"{TITLES[scope]}, n = {n}", xscale="log", ylim=(0, 100))
        ax.set(xlabel="evaluations", ylabel="solved, %")
        ax.set_xticks([x for x in (20, 50, 100, 300, 1500) if x <= rows.evaluations.max()])
        ax.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    names = [solver for solver in SOLVERS if solver in lines]
    figure.legend([lines[name] for name in names], [named(name) for name in names])
    return figure


def queried_and_returned(rates: pd.DataFrame) -> Panels:
    groups = rates.groupby("scope", sort=False)
    runs = rates.groupby(["solver", "budget"]).ngroups
    figure, axes = panels(groups.ngroups, height=1 + 0.22 * runs, share_y=False)
    for ax, (scope, rows) in zip(axes, groups, strict=True):
        returned = rows[rows.scored == "returned"].sort_values("rate")
        queried = returned[["solver", "budget"]].merge(rows[rows.scored == "queried"])
        labels = returned.solver.map(named) + " (" + returned.budget.astype(str) + ")"
        _bars(ax, labels, returned, color=[colour(solver) for solver in returned.solver])
        ax.plot(queried.rate, labels, "D", color=BLACK, ms=4)
        ax.set(title=TITLES[scope], xlim=(0, 100), xlabel="solved, %")
    marks = [
        Patch(color=GREY, label="returned point"),
        Line2D([], [], ls="", marker="D", color=BLACK, label="best queried point"),
    ]
    figure.legend(marks, [str(mark.get_label()) for mark in marks])
    return figure


def _bars(ax: Axes, labels: pd.Series, rows: pd.DataFrame, **style: Any) -> None:
    errors = np.abs([rows.rate - rows.low, rows.high - rows.rate])
    ax.barh(labels, rows.rate, xerr=errors, error_kw={"lw": 0.8, "ecolor": "#555555"}, **style)
    ax.grid(axis="y", visible=False)
