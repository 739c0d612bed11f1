"""Stage 2's raw tables: gathered from the jobs, checked when read, and kept as a record."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from optverify.config.resolve import Config
from optverify.errors import InputError
from optverify.storage.files import read_json
from optverify.storage.provenance import read_provenance, write_provenance
from optverify.storage.tables import copy_to_record, write_csv
from optverify.tasks.images.data.dataset import load_summary
from optverify.tasks.images.settings import PRIMARY, SCENARIOS

RUN = ["scenario", "method", "seed"]


@dataclass(frozen=True)
class RawTables:
    trials: pd.DataFrame
    scores: pd.DataFrame
    budgets: pd.DataFrame
    probe: pd.DataFrame


def write_table(table: pd.DataFrame, path: Path) -> None:
    write_csv(table, path, float_format="%.7g")


def read_table(path: Path) -> pd.DataFrame:
    """A rival may be called None, NA or 007, so names are text and only a blank is missing."""
    names = dict.fromkeys(("method", "baseline"), str)
    return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])


def job_rows(jobs: list[dict[str, Any]], name: str) -> pd.DataFrame:
    return pd.DataFrame([row for job in jobs for row in job["tables"].get(name, ())])


def gather(job_files: list[Path], config: Config, data: Path, root: Path) -> None:
    jobs = [read_json(path) for path in job_files]
    trials = job_rows(jobs, "trials").astype({"incumbent": "Int64"})
    budgets = job_rows(jobs, "budgets").drop(columns="settings")
    scores = budgets[budgets.budget == config.trials].drop(columns="budget")
    raw = RawTables(trials, scores, budgets[budgets.scenario == PRIMARY], job_rows(jobs, "probe"))
    for name, table in vars(raw).items():
        write_table(table, root / "stage2" / f"{name}.csv")

    trainings = job_rows(jobs, "trainings").drop_duplicates("training")
    methods = {method: [config.module_of(method)] for method in config.methods_in(PRIMARY)}
    write_provenance(
        root,
        {
            "task and trainer": [
                "optverify.studies.stage2.search",
                "optverify.studies.stage2.probe",
            ],
            **methods,
        },
        config=config.model_dump(mode="json"),
        runs={s: config.methods_in(s) for s in SCENARIOS if s in config.scenarios},
        data=vars(load_summary(data)),
        network=config.training.network_name(),
        devices=sorted(set(trainings.device)),
        trainings=len(trainings),
        training_seconds=round(trainings.seconds.sum(), 1),
        wall_seconds=round(_covered([job["span"] for job in jobs]), 1),
    )


def read_raw(root: Path) -> RawTables:
    """Refuses tables that lack a run: dropping a pair could change a verdict."""
    provenance = read_provenance(root)
    config = provenance["config"]
    folder = root / "stage2"
    raw = RawTables(*(read_table(folder / f"{name}.csv") for name in RawTables.__annotations__))
    runs = [
        (scenario, method, seed)
        for scenario, methods in provenance["runs"].items()
        for method in methods
        for seed in config["seeds"]
    ]
    primary = [run for run in runs if run[0] == PRIMARY]
    for name, table, column, expected, each in (
        ("trials", raw.trials, "accuracy", runs, config["trials"]),
        ("scores", raw.scores, "test_accuracy", runs, 1),
        ("budgets", raw.budgets, "test_accuracy", primary, raw.budgets.budget.nunique()),
    ):
        counts = table.groupby(RUN)[column].count().to_dict()
        wanted = dict.fromkeys(expected, each)
        for run in wanted | counts:
            if counts.get(run) != wanted.get(run):
                raise InputError(
                    f"{folder / name}.csv has {counts.get(run, 0)} complete rows for (scenario, "
                    f"method, seed) = {run}, where provenance.json calls for {wanted.get(run, 0)}"
                )
    return raw


def record(root: Path, destination: Path) -> None:
    """Keep a finished run's tables, for the report to analyse again on any machine."""
    tables = [f"stage2/{name}.csv" for name in (*RawTables.__annotations__, "tests")]
    copy_to_record(tables, root, destination)


def _covered(spans: list[list[float]]) -> float:
    """The time during which at least one job ran."""
    total, reached = 0.0, 0.0
    for began, ended in sorted(spans):
        total += max(0.0, ended - max(began, reached))
        reached = max(reached, ended)
    return total
