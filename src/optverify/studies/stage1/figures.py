"""The figures of Stage 1."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from optverify.report.style import BLACK, BLUE, GREY, RED, SKY, Panels, named, panels
from optverify.studies.stage1.fit_experiments import MATCHED_RIDGE

Tables = Mapping[str, pd.DataFrame]

# The method is blue, the proposal's wording sky blue, and any other control red.
SUBJECTS = {
    "with-time",
    "ridge",
    "distinct",
    "noisy",
    "corrected",
    "quadratic",
    "symmetrised",
    "tobyqa-trust-region",
}


def invariance(tables: Tables) -> Panels:
    figure, axes = panels(3, height=2.6, share_y=True)
    titles = {"gradient_change": "‖Δg‖", "hessian_change": "‖ΔG‖", "drift_miss": "|Δγ − β|"}
    for panel, (measure, title) in zip(axes, titles.items(), strict=True):
        _curves(panel, tables, "invariance", measure)
        panel.set(title=title, xlabel="drift rate |β|", xscale="log", yscale="log")
    axes[0].legend()
    return figure


def ridge(tables: Tables) -> Panels:
    figure, (rank, residual, benefit) = panels(3, height=2.8)
    _dots(rank, tables["well_posed"], "repeats", "reciprocal_condition", jitter=0.25)
    rank.set(title="Least over largest |eigenvalue|", xlabel="repeated points")
    _curves(residual, tables, "interpolation", "residual")
    residual.set(title="Residual", xlabel="ridge", xscale="log", yscale="log")
    _curves(benefit, tables, "ridge_benefit", "gradient_error_ratio", band=False)
    benefit.legend()
    _curves(benefit, tables, "ridge_benefit", "hessian_error_ratio", band=False, style="--")
    benefit.axvline(MATCHED_RIDGE, color=BLACK, ls=":", lw=1)
    benefit.set(title="Error over interpolation's", xlabel="ridge", xscale="log")
    residual.legend()
    return figure


def formulas(tables: Tables) -> Panels:
    figure, axes = panels(2, height=2.6)
    titles = {"residual": "Residuals: ρλ or λ/ρ", "objective": "The minimiser of each objective"}
    for panel, (name, title) in zip(axes, titles.items(), strict=True):
        _dots(panel, tables[name], "ridge", "error")
        _threshold(panel, tables, f"{name}-corrected")
        panel.set(title=title, xlabel="ridge ρ", ylabel="relative error", xscale="log")
    return figure


def ratio(tables: Tables) -> Panels:
    figure, axes = panels(2, height=2.8, share_y=True)
    titles = {"wrong_accept": "Bad steps accepted", "wrong_reject": "Good steps rejected"}
    for panel, (measure, title) in zip(axes, titles.items(), strict=True):
        _curves(panel, tables, "ratio", measure, centre="mean", band=False)
        panel.set_xscale("symlog", linthresh=1)
        panel.set(title=title, xlabel="drift during the step, over its predicted gain")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_major_formatter("{x:.0%}")
    axes[1].legend()
    return figure


def bias_and_kernel(tables: Tables) -> Panels:
    figure, (drift, gradient, kernel) = panels(3, height=2.8)
    for panel, measure, name in ((drift, "drift_bias", "γ"), (gradient, "gradient_bias", "g")):
        _curves(panel, tables, "nonlinear", measure)
        panel.set(title=f"Bias of {name}", xlabel="time span τ", xscale="log", yscale="log")
    gradient.legend()
    _dots(kernel, tables["kernel"], "dimension", "misfit", jitter=0.25)
    _threshold(kernel, tables, "kernel-covariance")
    kernel.set(title="Misfit of the covariance to Φ", xlabel="dimension", ylim=(1e-3, 20))
    kernel.legend(loc="upper left")
    return figure


def closed_loop(tables: Tables) -> Panels:
    figure, (regret, steps) = panels(2, height=2.9)
    _curves(regret, tables, "closed_loop", "regret")
    regret.set(title="Final regret", yscale="log")
    _curves(steps, tables, "closed_loop", "bad_steps", centre="mean", band=False)
    steps.set(title="Bad steps accepted in a run")
    for panel in (regret, steps):
        panel.set_xscale("symlog", linthresh=0.01)
        panel.set_xlabel("drift rate β, per trial")
        panel.xaxis.set_major_formatter("{x:g}")
    figure.legend(*steps.get_legend_handles_labels())
    return figure


def paths(tables: Tables) -> Panels:
    figure, axes = panels(6, height=3.0, share_y=True)
    landscape = tables["landscape"].pivot(index="x1", columns="x0", values="value")
    runs = tables["paths"].groupby(["rate", "variant"], sort=False)
    for panel, ((rate, variant), run) in zip(axes, runs, strict=True):
        levels, colour = np.geomspace(0.005, 5, 10), _colour(variant)
        panel.contour(
            landscape.columns, landscape.index, landscape, levels, colors="#cccccc", linewidths=0.6
        )
        panel.plot(run.x0, run.x1, ".", color=GREY, ms=4)
        panel.plot(run.centre_x0, run.centre_x1, color=colour, lw=1.3)
        panel.plot(run.x0.iloc[0], run.x1.iloc[0], "s", color=BLACK, ms=5)
        panel.plot(
            run.centre_x0.iloc[-1],
            run.centre_x1.iloc[-1],
            "*",
            color=colour,
            mec=BLACK,
            mew=0.5,
            ms=13,
        )
        panel.set(title=f"{named(variant)}, β = {rate:+g}", aspect="equal")
        panel.grid(False)
    return figure


def recovery(tables: Tables) -> Panels:
    figure, axes = panels(2, height=2.6)
    runs = tables["paths"].query("variant == 'tobyqa-trust-region'").groupby("rate", sort=False)
    for panel, (rate, run) in zip(axes, runs, strict=True):
        panel.plot(run.trial, run.observed, "o", color=GREY, mfc="none", ms=4, label="observed")
        panel.plot(run.trial, run.true_value, color=BLACK, lw=0.8, label="true, without drift")
        panel.plot(run.trial, run.corrected, ".", color=BLUE, label="corrected")
        panel.set(title=f"β = {rate:+g}", xlabel="trial")
    axes[0].legend()
    return figure


def limits(tables: Tables) -> Panels:
    figure, (jumps, moving) = panels(2, height=2.8, share_y=True)
    _curves(jumps, tables, "jumps", "regret")
    jumps.set(title="Drift that jumps", xlabel="standard deviation of the level")
    jumps.set(ylabel="final regret", yscale="log")
    _curves(moving, tables, "moving_optimum", "regret")
    moving.set(title="An optimum that moves", xlabel="distance moved in the unit cube")
    jumps.legend(loc="lower right")
    return figure


def _colour(variant: object) -> str:
    return BLUE if variant in SUBJECTS else SKY if "as-written" in str(variant) else RED


def _curves(
    panel: Axes,
    tables: Tables,
    table: str,
    measure: str,
    centre: str = "median",
    band: bool = True,
    style: str = "-",
) -> None:
    curves = tables["curves"]
    for variant, rows in curves[(curves.table == table) & (curves.measure == measure)].groupby(
        "variant"
    ):
        colour = _colour(variant)
        panel.plot(
            rows.x, rows[centre], style, marker="o", ms=3, color=colour, label=named(str(variant))
        )
        if band:
            panel.fill_between(rows.x, rows.low, rows.high, color=colour, alpha=0.15, lw=0)


def _dots(panel: Axes, table: pd.DataFrame, x: str, y: str, jitter: float = 0.0) -> None:
    for variant, rows in table.groupby("variant"):
        spread = rows[x] + np.linspace(-jitter, jitter, len(rows))
        panel.semilogy(
            spread,
            rows[y].clip(lower=1e-20),
            ".",
            ms=3,
            color=_colour(variant),
            label=named(str(variant)),
        )
    panel.legend(markerscale=3)


def _threshold(panel: Axes, tables: Tables, claim: str) -> None:
    checks = tables["checks"]
    panel.axhline(checks.threshold[checks.claim == claim].iloc[0], color=BLACK, ls=":", lw=1)
