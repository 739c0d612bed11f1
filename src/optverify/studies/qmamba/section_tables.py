"""Q-Mamba's tables, with the published figures beside ours."""

from collections.abc import Mapping, Sequence

import pandas as pd

from optverify.report.tests_table import readable
from optverify.studies.qmamba import published
from optverify.studies.qmamba.measures import (
    GAIN,
    HELD_OUT_LOG_ERROR,
    HELD_OUT_PERF,
    LOG_ERROR,
    PERF,
    RANK,
    SPEED,
    WITH_TEACHERS,
)
from optverify.studies.qmamba.settings import LONG, MAIN, METHODS, QMambaSettings
from optverify.studies.qmamba.variants import LOSSES, MIXTURES
from qmamba.registry import OFFLINE, ONLINE

HEADINGS = {
    PERF: "Perf",
    LOG_ERROR: "log₁₀ error",
    RANK: "mean rank",
    HELD_OUT_PERF: "held-out Perf",
    HELD_OUT_LOG_ERROR: "held-out log₁₀ error",
    GAIN: "gain",
    SPEED: "log₂ speed",
}


def beside_published(means: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for algorithm in means.algorithm.unique():
        ours, name = _means_of(means, algorithm), algorithm.title()
        ours = ours.loc[[method for method in METHODS if method in ours.index]]
        theirs = published.PERF[algorithm]
        columns[f"{name} Perf [published]"] = _bracketed(ours[PERF], theirs | {LONG: theirs[MAIN]})
        columns[f"{name} log₁₀ error"] = ours[LOG_ERROR].map("{:.2f}".format)
        columns[f"{name} rank"] = ours[RANK].map("{:.1f}".format)
    return pd.DataFrame(columns).reset_index()


def by_function(table: pd.DataFrame, column: str, digits: int) -> pd.DataFrame:
    means = table.groupby(["algorithm", "method", "function"])[column].mean()
    cells = means.map(f"{{:.{digits}f}}".format).reset_index(name="cell")
    wide = cells.pivot(index=["algorithm", "method"], columns="function", values="cell")
    order = [(a, m) for a in table.algorithm.unique() for m in METHODS if (a, m) in wide.index]
    return wide.loc[order, table.function.unique()].reset_index()


def ablations(means: pd.DataFrame) -> pd.DataFrame:
    variants = list(dict.fromkeys([*LOSSES, *MIXTURES]))
    ours = _means_of(means, "alg0").loc[[variant.name for variant in variants]]
    return pd.DataFrame(
        {
            "variant": [variant.label for variant in variants],
            "Perf [published]": _bracketed(ours[PERF], published.ABLATION_PERF),
            HEADINGS[LOG_ERROR]: ours[LOG_ERROR].map("{:.2f}".format),
            HEADINGS[HELD_OUT_PERF]: ours[HELD_OUT_PERF].map("{:.4f}".format),
        }
    )


def costs(seconds: pd.DataFrame, settings: QMambaSettings) -> pd.DataFrame:
    methods = [m for m in (*METHODS, WITH_TEACHERS) if m in set(seconds.method)]
    table = pd.DataFrame({"method": methods})
    table["published hours"] = table.method.map(published.HOURS)
    for algorithm, budget in settings.budgets().items():
        spent = seconds[seconds.algorithm == algorithm].set_index("method").seconds
        episodes = dict.fromkeys(methods, budget.episodes) | dict.fromkeys((*OFFLINE, LONG), 0)
        episodes[WITH_TEACHERS] = len(ONLINE) * budget.episodes + budget.trajectories
        table[f"{algorithm.title()} seconds"] = table.method.map(spent)
        table[f"{algorithm.title()} episodes"] = table.method.map(episodes).map("{:,}".format)
    return table


def returns(table: pd.DataFrame) -> pd.DataFrame:
    best = table.pivot(index="method", columns="task", values="best_return")
    best = best.loc[[method for method in METHODS if method in best.index]]
    # Runs are paired, so every method starts from the same population.
    best.loc["first population"] = table.drop_duplicates("task").set_index("task").first_return
    return best.map("{:.1f}".format).reset_index()


def tested(tests: pd.DataFrame, families: Sequence[str]) -> pd.DataFrame:
    rows = tests[tests.family.isin(families)]
    table = readable(rows, lambda difference, _: f"{difference:+z.4f}", HEADINGS)
    more = {"seeds": rows.seeds, "seeds that would probably settle it": rows.seeds_to_settle}
    return table.assign(**more).dropna(axis="columns", how="all")


def _means_of(means: pd.DataFrame, algorithm: str) -> pd.DataFrame:
    rows = means[means.algorithm == algorithm]
    return rows.pivot(index="method", columns="measure", values="mean")


def _bracketed(ours: pd.Series, theirs: Mapping[str, float]) -> pd.Series:
    brackets = [f" [{theirs[name]:.4f}]" if name in theirs else "" for name in ours.index]
    return ours.map("{:.4f}".format) + brackets
