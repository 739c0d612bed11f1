"""Moré and Wild's test: solved at τ means f ≤ f_L + τ·(f(x0) − f_L), with f noise-free.

f_L is the least value queried on that instance, by the manuscript's solvers (the reference
"published") or by any (the reference "all"). An instance that none improved is left out, as in
the manuscript.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from optverify.stats.resampling import ratio_interval
from optverify.studies.paper_suite import published
from optverify.studies.paper_suite.run import CHECKPOINTS
from optverify.studies.paper_suite.tables import INSTANCE

RUN = ["solver", "budget"]
SCORES = ("queried", "returned")


def gaps(runs: pd.DataFrame, reference: str) -> pd.DataFrame:
    """`runs` with each value as (f − f_L)/(f(x0) − f_L), so that solved means at most τ."""
    judges = runs.solver.isin(published.SOLVERS)
    queried = runs.queried.where(judges) if reference == "published" and judges.any() else None
    values = runs.queried if queried is None else queried
    least = values.groupby([runs[column] for column in INSTANCE]).transform("min")
    scaled = runs.copy()
    columns = [*SCORES, *runs.filter(like="after_")]
    scaled[columns] = runs[columns].sub(least, axis=0).div(runs.start - least, axis=0)
    return scaled[runs.start > least]


def scopes(scaled: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Like against like: the runs that cover the whole grid, then all on the part they share."""
    covered = scaled.groupby(RUN).problem.transform("size")
    yield "whole", scaled[covered == covered.max()]
    shared = scaled.groupby(INSTANCE).solver.transform("size") == scaled.groupby(RUN).ngroups
    if shared.any() and not shared.all():
        yield "subset", scaled[shared]


def outcomes(scaled: pd.DataFrame) -> pd.DataFrame:
    """One row per run, tolerance and way of scoring; `solved` is 0 or 100."""
    return pd.concat(
        scaled[RUN + INSTANCE].assign(
            tau=tau, scored=scored, solved=100.0 * (scaled[scored] <= tau)
        )
        for tau, scored in product(published.TAUS, SCORES)
    )


def solve_rates(scaled: pd.DataFrame) -> pd.DataFrame:
    groups = outcomes(scaled).groupby(["solver", "channel", "n", "budget", "tau", "scored"])
    return groups.solved.agg(instances="size", rate="mean").round(2).reset_index()


def pooled_rates(scaled: pd.DataFrame) -> pd.DataFrame:
    """Rates over everything, by channel and by dimension, with intervals that resample problems."""
    solved = outcomes(scaled)
    parts = pd.concat(
        solved.assign(part=part) for part in ("all", solved.channel, "n = " + solved.n.astype(str))
    )
    groups = parts.groupby([*RUN, "tau", "scored", "part", "problem"]).solved
    sums, counts = (table.unstack(fill_value=0) for table in (groups.sum(), groups.size()))
    low, high = ratio_interval(sums.to_numpy(), counts.to_numpy())
    rates = pd.DataFrame({"instances": counts.sum(axis=1)})
    rates = rates.assign(rate=sums.sum(axis=1) / rates.instances, low=low, high=high).reset_index()
    rates["published"] = [
        published.RATES.get((row.solver, row.tau, row.part), np.nan)
        if (row.budget, row.scored) == (published.BUDGET, "queried")
        else np.nan
        for row in rates.itertuples()
    ]
    return rates.round({"rate": 2, "low": 2, "high": 2})


def profiles(scaled: pd.DataFrame) -> pd.DataFrame:
    """Data profiles: the rate by best queried point against the evaluations made."""
    stages = [scaled.assign(evaluations=scaled.budget)] + [
        scaled[scaled.budget > count].assign(
            evaluations=count, queried=lambda t, c=count: t[f"after_{c}"]
        )
        for count in CHECKPOINTS
        if count < scaled.budget.max()
    ]
    table = pd.concat(stages).assign(rate=lambda rows: 100.0 * (rows.queried <= published.TAU))
    return table.groupby([*RUN, "n", "evaluations"]).rate.mean().round(2).reset_index()


def endings(runs: pd.DataFrame) -> pd.DataFrame:
    crashed = runs.error != ""
    table = runs.assign(crashed=crashed, early=~crashed & (runs.evaluations < runs.budget))
    summary = table.groupby(RUN, sort=False).agg(
        runs=("problem", "size"),
        crashed=("crashed", "sum"),
        stopped_early=("early", "sum"),
        median_evaluations=("evaluations", "median"),
        errors=("error", lambda names: ", ".join(sorted(set(names) - {""}))),
    )
    return summary.reset_index()
