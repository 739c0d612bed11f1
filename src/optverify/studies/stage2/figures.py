"""Stage 2's figures."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from optverify.report.marks import dots, strip
from optverify.report.style import BLACK, GREY, Panels, colour, named, panels
from optverify.studies.stage2.hypotheses import HYPOTHESES
from optverify.studies.stage2.measures import CATASTROPHIC, FINAL
from optverify.tasks.images.settings import PRIMARY, SCENARIOS

REUSE_RANDOM_TRIALS = ("start", "random-detrended")


def drift_curves(curves: pd.DataFrame) -> Panels:
    scenarios = [s for s in SCENARIOS if s != "static" and s in set(curves.scenario)]
    figure, axes = panels(len(scenarios), height=2.6, share_y=True)
    alpha = 0.55 if curves.seed.nunique() < 30 else 0.15
    for axis, scenario in zip(axes, scenarios, strict=True):
        for _, rows in curves[curves.scenario == scenario].groupby("seed"):
            axis.plot(rows.time, rows.loss, color=BLACK, alpha=alpha, lw=1)
        axis.set(title=scenario, xlabel="trial" if scenario == PRIMARY else "window")
        axis.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))
    axes[0].set_ylabel("validation loss of the centre")
    return figure


def drift_additivity(changes: pd.DataFrame) -> Panels:
    rows = changes[changes.scenario == PRIMARY]
    look: dict[str, Any] = {
        "s": 12,
        "lw": 0,
        "color": BLACK,
        "alpha": 0.6 if len(rows) < 200 else 0.2,
    }
    figure, (rise, tracking) = panels(2, height=2.7)
    rise.scatter(rows.first_loss, rows.change, **look)
    rise.set(xlabel="loss at the first trial", ylabel="rise of the loss over the run")
    tracking.scatter(rows.last_loss, 100 * rows.last_accuracy, **look)
    tracking.set(xlabel="loss at the last trial", ylabel="accuracy at the last trial (%)")
    return figure


def accuracy_against_trials(progress: pd.DataFrame, budgets: pd.DataFrame) -> Panels:
    figure, (best, observed, tested) = panels(3, height=2.8)
    searching = progress[
        (progress.scenario == PRIMARY) & ~progress.method.isin(REUSE_RANDOM_TRIALS)
    ]
    # Methods that share trials draw the same line, so each has a width that the next leaves free.
    methods = list(dict.fromkeys(budgets.method))
    for place, method in enumerate(methods):
        width = 3 - 2.2 * place / max(len(methods) - 1, 1)
        look: dict[str, Any] = {
            "color": colour(method),
            "lw": width,
            "ls": ("-", "--", "-.")[place % 3],
        }
        rows, answers = searching[searching.method == method], budgets[budgets.method == method]
        best.plot(rows.trial + 1, 100 * rows.best_accuracy, **look)
        observed.plot(rows.trial + 1, 100 * rows.accuracy, **look)
        tested.plot(answers.budget, 100 * answers["mean"], marker="o", ms=3, **look)
    best.set(title="best validation accuracy so far", xlabel="trainings", ylabel="%")
    observed.set(title="validation accuracy of each trial", xlabel="trainings", ylabel="%")
    tested.set(title="test accuracy of the answer", xlabel="trainings", ylabel="%")
    tested.set_xticks(budgets.budget.unique())
    # Named here, since a legend that finds its own labels drops those that begin with _.
    figure.legend(tested.lines, [named(method) for method in methods])
    return figure


def final_accuracy(values: pd.DataFrame, means: pd.DataFrame) -> Panels:
    values, means = values[values.measure == FINAL], means[means.measure == FINAL]
    scenarios = [scenario for scenario in SCENARIOS if scenario in set(means.scenario)]
    methods = list(dict.fromkeys(means[means.scenario == PRIMARY].method))
    figure, axes = panels(len(scenarios), height=0.9 + 0.28 * len(methods), share_y=True)
    for axis, scenario in zip(axes, scenarios, strict=True):
        for row in means[means.scenario == scenario].itertuples():
            seeds = values[(values.scenario == scenario) & (values.method == row.method)].value
            span = 100 * np.array([row.mean, row.low, row.high])
            strip(axis, methods.index(row.method), 100 * seeds, span, colour(row.method))
        axis.set(title=scenario, xlabel="test accuracy (%)")
        axis.xaxis.set_major_locator(MaxNLocator(nbins=5))
    axes[0].set_yticks(range(len(methods)), [named(m) for m in methods])
    axes[0].set_ylim(len(methods) - 0.4, -0.6)
    return figure


def permutation_distributions(nulls: pd.DataFrame, tests: pd.DataFrame) -> Panels:
    """A row for each claim, in standard deviations of its own distribution."""
    claimed = tests.dropna(subset="claim")
    figure, (axis,) = panels(height=0.6 + 0.52 * len(claimed))
    by_comparison = dict(iter(nulls.groupby(["measure", "method", "baseline"])))
    statements = {h.id: h.statement for h in HYPOTHESES}
    for row, test in enumerate(claimed.itertuples()):
        bins, floor = by_comparison[test.measure, test.method, test.baseline], -2 * row
        unit = np.sqrt(bins.share @ ((bins.left + bins.right) / 2) ** 2) or 1.0
        edges = np.append(bins.left, bins.right.iloc[-1]) / unit
        heights = floor + bins.share / bins.share.max()
        axis.stairs(heights, edges, baseline=floor, fill=True, color=GREY, alpha=0.6)
        seen = test.mean_difference / unit
        for place, line in (seen, "-"), (-seen, ":"):
            axis.plot([place] * 2, [floor, floor + 1], color=colour(test.method), ls=line)
        text = f"{statements[test.claim]}: p = {test.p_value:.2g}"
        edge = axis.get_yaxis_transform()
        axis.text(0, floor + 1.15, text, transform=edge, size=7.5, in_layout=False)
    axis.set(xlabel="mean difference, in standard deviations", yticks=[])
    axis.set_ylim(1.8 - 2 * len(claimed), 1.8)
    axis.spines.left.set_visible(False)
    return figure


def catastrophic_updates(values: pd.DataFrame, means: pd.DataFrame) -> Panels:
    methods = [m for m in means[means.measure == "updates"].method if m not in REUSE_RANDOM_TRIALS]
    figure, axes = panels(2, height=0.9 + 0.3 * len(methods), share_y=True)
    titles = {CATASTROPHIC: "catastrophic updates a run", "updates": "all updates a run"}
    for axis, (measure, title) in zip(axes, titles.items(), strict=True):
        for place, method in enumerate(methods):
            counts = values[(values.measure == measure) & (values.method == method)].value
            mean = means[(means.measure == measure) & (means.method == method)]["mean"]
            axis.barh(place, mean, color=colour(method), alpha=0.35, height=0.75)
            dots(axis, place, counts, colour(method))
        axis.set(xlabel=title, yticks=range(len(methods)), yticklabels=[named(m) for m in methods])
        axis.set_xlim(-0.1, max(1.1, axis.get_xlim()[1]))
        axis.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes[0].invert_yaxis()
    return figure
