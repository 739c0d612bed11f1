"""The raw rows of a run: gathered with their provenance, read back whole, and recorded."""

from pathlib import Path

import pandas as pd

from optverify.errors import InputError
from optverify.storage.files import read_json
from optverify.storage.provenance import read_provenance, write_provenance
from optverify.storage.tables import copy_to_record, write_csv
from optverify.studies.paper_suite.grid import planned
from optverify.studies.paper_suite.oracle import Instance
from optverify.studies.paper_suite.registry import solver_modules
from optverify.studies.paper_suite.settings import PaperSuiteSettings

RUNS = "runs.csv.gz"
INSTANCE = list(Instance._fields)
RECORDED_FILES = (RUNS, "seconds.csv", "solve_rates.csv", "solve_rates_all_solvers.csv")


def gather(job_files: list[Path], settings: PaperSuiteSettings, folder: Path) -> None:
    runs = pd.DataFrame([row for path in job_files for row in read_json(path)])
    write_csv(runs.drop(columns="seconds"), folder / RUNS)
    totals = runs.groupby(["solver", "n"], sort=False)[["evaluations", "seconds"]].sum()
    write_csv(totals.round(2).reset_index(), folder / "seconds.csv")
    write_provenance(
        folder,
        {solver: solver_modules(solver) for solver in settings.solvers},
        config=settings.model_dump(mode="json"),
        cpu_seconds=round(runs.seconds.sum(), 1),
    )


def read_runs(folder: Path) -> pd.DataFrame:
    """Refuses a table that lacks a run or has one twice: either could change a verdict."""
    settings = PaperSuiteSettings(**read_provenance(folder)["config"])
    runs = pd.read_csv(folder / RUNS, dtype={"error": "string"}).fillna({"error": ""})
    expected = [
        (solver, *instance, budget)
        for solver, n in settings.jobs()
        for instance, budget in planned(
            n, settings.strides(solver, n), settings.channels, settings.seeds
        )
    ]
    complete = runs.dropna(subset=["start", "queried", "returned"])
    found = list(complete[["solver", *INSTANCE, "budget"]].itertuples(index=False, name=None))
    if sorted(found) != sorted(expected):
        odd = sorted(set(found) ^ set(expected))
        raise InputError(
            f"{folder / RUNS} must hold each of its config's {len(expected)} runs once, but has "
            f"{len(found)} complete rows" + (f"; see {odd[0]}" if odd else "")
        )
    return runs


def record(folder: Path, destination: Path) -> None:
    copy_to_record(RECORDED_FILES, folder, destination)
