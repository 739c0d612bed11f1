"""Stage 2's raw tables, from the rows of its jobs."""

from typing import Any

import pandas as pd

from optverify.errors import InputError
from optverify.storage.tables import Tables
from optverify.studies.base import Rows
from optverify.studies.stage2.study import MOST_PROBED, Stage2

RUN = ["scenario", "method", "seed"]
FIRST_SEEDS = 8  # whose trials a record keeps for its replay


def gather(study: Stage2, rows: Rows) -> tuple[Tables, dict[str, Any]]:
    config = study.settings
    trials = pd.DataFrame(rows["trials"])
    budgets, measures = answers(rows)
    budgets = budgets.drop(columns="settings")
    scores = budgets.drop_duplicates(RUN, keep="last").drop(columns="budget")
    tables = {"trials": trials, "budgets": budgets[budgets.scenario == config.primary]}
    if study.on_images:
        trials["incumbent"] = trials.incumbent.astype("Int64")
        probe, shown = pd.DataFrame(rows["probe"]), [*config.scenarios, "static"]  # the clean data
        kept = probe.scenario.isin(shown) & probe.seed.isin(config.seeds[:MOST_PROBED])
        tables |= {"scores": scores, "probe": probe[kept]}
    else:
        costs = trials.groupby(RUN, as_index=False).agg(
            failed_trials=("failed", "sum"), optimizer_seconds=("optimizer_seconds", "mean")
        )
        first = (trials.scenario == config.primary) & trials.seed.isin(config.seeds[:FIRST_SEEDS])
        tables |= {"scores": scores.merge(costs), "first_trials": trials[first]}

    facts: dict[str, Any] = {
        "runs": {s: config.methods_in(s) for s in config.scenarios},
        "measures": measures,
    }
    facts |= next(iter(rows["facts"]), {})
    if rows["trainings"]:
        trainings = pd.DataFrame(rows["trainings"]).drop_duplicates("training")
        facts["devices"] = sorted(set(trainings.device))
        facts |= {
            "trainings": len(trainings),
            "training_seconds": round(trainings.seconds.sum(), 1),
        }
    return tables, facts


def answers(rows: Rows) -> tuple[pd.DataFrame, list[str]]:
    """A row for each run and budget, and the names of its scores, the main one first."""
    named = dict.fromkeys(name for row in rows["budgets"] for name in row["scores"])
    if not (measures := [name for name in named if name != "exception"]):
        raise InputError(f"No answer has a score. {rows['budgets'][0]['scores']['exception']}")
    flat = [
        {name: value for name, value in row.items() if name not in ("scores", "params")}
        | {name: row["scores"].get(name) for name in named}
        | row["params"]
        for row in rows["budgets"]
    ]
    return pd.DataFrame(flat), measures
