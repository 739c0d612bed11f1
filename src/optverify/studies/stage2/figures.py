"""Stage 2's figures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from optverify.report.marks import dots, strip
from optverify.report.style import BLACK, GREY, colour, panels, plain
from optverify.studies.stage2.hypotheses import HYPOTHESES
from optverify.studies.stage2.measures import CATASTROPHIC, EARLY, FINAL
from optverify.tasks.images.settings import PRIMARY, SCENARIOS

REUSE_RANDOM_TRIALS = ("start", "random-detrended")


def drift_curves(curves: pd.DataFrame) -> Figure:
    figure, axes = panels(3, height=2.6, share_y=True)
    for axis, scenario in zip(axes, [s for s in SCENARIOS if s != "static"], strict=True):
        for _, rows in curves[curves.scenario == scenario].groupby("seed"):
            axis.plot(rows.time, rows.loss, color=BLACK, alpha=0.55, lw=1, marker=".", ms=3)
        axis.set(title=scenario, xlabel="trial" if scenario == PRIMARY else "window")
        axis.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))
    axes[0].set_ylabel("validation loss of the centre")
    return figure


def drift_additivity(changes: pd.DataFrame) -> Figure:
    rows = changes[changes.scenario == PRIMARY]
    figure, (rise, tracking) = panels(2, height=2.7)
    rise.scatter(rows.first_loss, rows.change, s=12, color=BLACK, alpha=0.6)
    rise.set(xlabel="loss at the first trial", ylabel="rise of the loss over the run")
    tracking.scatter(rows.last_loss, 100 * rows.last_accuracy, s=12, color=BLACK, alpha=0.6)
    tracking.set(xlabel="loss at the last trial", ylabel="accuracy at the last trial (%)")
    return figure


def accuracy_against_trials(progress: pd.DataFrame, budgets: pd.DataFrame) -> Figure:
    figure, (best, observed, tested) = panels(3, height=3.4)
    searching = progress[
        (progress.scenario == PRIMARY) & ~progress.method.isin(REUSE_RANDOM_TRIALS)
    ]
    for method, rows in searching.groupby("method", sort=False):
        best.plot(rows.trial + 1, 100 * rows.best_accuracy, color=colour(method))
        observed.plot(rows.trial + 1, 100 * rows.accuracy, color=colour(method), lw=1)
    for method, rows in budgets.groupby("method", sort=False):
        line = ":" if method in REUSE_RANDOM_TRIALS else "-"
        tested.plot(
            rows.budget, 100 * rows["mean"], color=colour(method), marker="o", ms=3, ls=line
        )
    best.set(title="best validation accuracy so far", xlabel="trainings", ylabel="accuracy (%)")
    observed.set(title="validation accuracy of each trial", xlabel="trainings")
    tested.set(title="test accuracy of the answer", xlabel="trainings")
    tested.set_xticks(budgets.budget.unique())
    # Named here, since a legend that finds its own labels drops those that begin with _.
    names = [plain(method) for method in budgets.method.unique()]
    figure.legend(tested.lines, names, loc="outside lower center", ncols=5)
    return figure


def final_accuracy(values: pd.DataFrame, means: pd.DataFrame) -> Figure:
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
    axes[0].set_yticks(range(len(methods)), [plain(m) for m in methods])
    axes[0].set_ylim(len(methods) - 0.4, -0.6)
    return figure


def paired_differences(pairs: pd.DataFrame, tests: pd.DataFrame, scale: float) -> Figure:
    """A row for each test, in one unit. Only accuracy has a `scale`, and is better if higher."""
    figure, (axis,) = panels(height=0.8 + 0.36 * len(tests))
    keys, names = ["scenario", "measure", "method", "baseline"], []
    by_comparison = dict(iter(pairs.groupby(keys).difference))
    for place, test in enumerate(tests.itertuples()):
        span = scale * np.array([test.mean_difference, test.ci_low, test.ci_high])
        differences = by_comparison[tuple(getattr(test, key) for key in keys)]
        strip(axis, place, scale * differences, span, colour(test.method))
        margin = scale * test.least_gain * (1 if scale > 1 else -1)
        axis.plot([margin] * 2, [place - 0.4, place + 0.4], color=BLACK, ls=":", lw=1.2)
        edge = axis.get_yaxis_transform()
        axis.text(1.01, place, f"Holm p = {test.p_holm:.2g}", transform=edge, va="center")
        where = f", {test.scenario}" * (tests.scenario.nunique() > 1)
        names.append(
            f"{test.method} − {test.baseline}{where}" + ", over budgets" * (test.measure == EARLY)
        )
    axis.axvline(0, color=BLACK, lw=0.8)
    axis.set_yticks(range(len(tests)), [plain(name) for name in names])
    unit = "test accuracy (points)" if scale > 1 else "".join(tests.measure[:1])
    axis.set(xlabel=plain(f"difference in {unit}"), ylim=(len(tests) - 0.4, -0.6))
    return figure


def permutation_distributions(nulls: pd.DataFrame, tests: pd.DataFrame) -> Figure:
    figure, axes = panels(3, 3, height=1.8)
    for axis, h in zip(axes, HYPOTHESES, strict=True):
        bins = nulls[(nulls.method == h.method) & (nulls.measure == h.measure)]
        bins = bins[bins.baseline == h.baselines[0]]
        if bins.empty:
            axis.set_visible(False)
            continue
        test = tests[tests.claim == h.id].iloc[0]
        scale, unit = (1, "updates") if h.measure == CATASTROPHIC else (100, "points")
        edges = scale * np.append(bins.left, bins.right.iloc[-1])
        axis.stairs(bins.share, edges, fill=True, color=GREY, alpha=0.6)
        for side, line in ((1, "-"), (-1, ":")):
            axis.axvline(side * scale * test.mean_difference, color=colour(h.method), ls=line)
        axis.set(title=h.id, xlabel=f"mean difference ({unit}); p = {test.p_value:.2g}")
    for axis in axes[::3]:
        axis.set_ylabel("share of patterns")
    return figure


def catastrophic_updates(values: pd.DataFrame, means: pd.DataFrame) -> Figure:
    methods = [m for m in means[means.measure == "updates"].method if m not in REUSE_RANDOM_TRIALS]
    figure, axes = panels(2, height=0.9 + 0.3 * len(methods), share_y=True)
    titles = {CATASTROPHIC: "catastrophic updates a run", "updates": "all updates a run"}
    for axis, (measure, title) in zip(axes, titles.items(), strict=True):
        for place, method in enumerate(methods):
            counts = values[(values.measure == measure) & (values.method == method)].value
            mean = means[(means.measure == measure) & (means.method == method)]["mean"]
            axis.barh(place, mean, color=colour(method), alpha=0.35, height=0.75)
            dots(axis, place, counts, colour(method))
        axis.set(xlabel=title, yticks=range(len(methods)), yticklabels=[plain(m) for m in methods])
        axis.set_xlim(-0.1, max(1.1, axis.get_xlim()[1]))
        axis.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes[0].invert_yaxis()
    return figure
