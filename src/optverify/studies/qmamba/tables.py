"""The raw tables of a run, and the controllers that it keeps."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from optverify.storage.files import replacing
from optverify.storage.tables import Tables
from optverify.studies.base import Rows
from optverify.studies.qmamba.plan import simulator
from optverify.studies.qmamba.settings import (
    CONTROLLER_FILE,
    MODEL,
    OURS,
    QMambaSettings,
    controller_name,
)
from optverify.studies.qmamba.study import QMamba
from optverify.studies.qmamba.variants import ABLATIONS, PUBLISHED

SCORE = ["algorithm", "method", "function", "seed", "perf", "log_error"]
Row = dict[str, Any]


def gather(study: QMamba, rows: Rows) -> tuple[Tables, dict[str, Any]]:
    tables = _tables(rows["steps"], study.settings)
    return tables, {
        "device": study.device,
        "simulator": simulator(),
        "controller_seeds": _keep_controllers(rows["steps"], tables["validation"], study.root),
        "cpu_seconds": round(sum(row["seconds"] for row in rows["steps"]), 1),
    }


def _tables(rows: list[Row], settings: QMambaSettings) -> dict[str, pd.DataFrame]:
    evaluated = [row for row in rows if row["recipe"] == "evaluate"]
    tested = _scores(evaluated, "test")
    variants = pd.DataFrame({"method": v.name, **v._asdict()} for v in (PUBLISHED, *ABLATIONS))
    ablated = (tested.algorithm == "alg0") & tested.seed.isin(
        settings.alg0.seeds[: settings.ablation_seeds]
    )
    checkpoints = [
        (*_model(row), *numbered)
        for row in rows
        for numbered in enumerate(row.get("scores", ()), 1)
    ]
    return {
        "scores": tested[tested.method.isin(settings.methods)],
        "validation": _scores(evaluated, "validation"),
        "ablation": tested[ablated].merge(variants),
        "transfer": pd.DataFrame(
            [row for row in rows if row["recipe"] == "transfer"],
            columns=["algorithm", "method", "task", "seed", "first_return", "best_return"],
        ),
        "checkpoints": pd.DataFrame(checkpoints, columns=[*MODEL, "checkpoint", "perf"]),
        "convergence": _convergence([r for r in evaluated if r["method"] in settings.methods]),
        "seconds": _seconds(rows, settings),
    }


def _model(row: Row) -> list[Any]:
    return [row[name] for name in MODEL]


def _scores(evaluated: list[Row], split: str) -> pd.DataFrame:
    rows = [
        {**row, **score, "log_error": score["curve"][-1]}
        for row in evaluated
        for score in row[split]
    ]
    return pd.DataFrame(rows, columns=SCORE)


def _convergence(evaluated: list[Row]) -> pd.DataFrame:
    """On the test functions, averaged over seeds."""
    curve = ["algorithm", "method", "function", "generation"]
    points = [
        (row["algorithm"], row["method"], score["function"], *point)
        for row in evaluated
        for score in row["test"]
        for point in zip(row["generations"], score["curve"], strict=True)
    ]
    table = pd.DataFrame(points, columns=[*curve, "log_error"])
    return table.groupby(curve, sort=False).log_error.mean().round(4).reset_index()


def _seconds(rows: list[Row], settings: QMambaSettings) -> pd.DataFrame:
    """Work that is done once stands under every seed, since each one's result needs it."""

    def seeds(row: Row) -> Sequence[int]:
        trained_once = "training_seconds" in row and row["method"] in settings.trained_once()
        if trained_once or (row["recipe"] == "collect" and settings.shared):
            return settings.budgets()[row["algorithm"]].seeds
        return [row["seed"]]

    def steps(row: Row) -> Iterator[tuple[str, float]]:
        if "training_seconds" in row:
            yield "train", row["training_seconds"]
            yield "select", row["seconds"] - row["training_seconds"]
        elif row["recipe"] != "untrained":
            yield row["recipe"], row["seconds"]

    spent = [
        (row["algorithm"], row["method"], seed, *step)
        for row in rows
        for seed in seeds(row)
        for step in steps(row)
    ]
    table = pd.DataFrame(spent, columns=[*MODEL, "step", "seconds"])
    return table.groupby([*MODEL, "step"], sort=False).seconds.sum().round(4).reset_index()


def _keep_controllers(rows: list[Row], validation: pd.DataFrame, folder: Path) -> dict[str, int]:
    """Write each kept method's controller that is best on validation, and say which seed it has."""
    means = validation.groupby(MODEL)[["perf", "log_error"]].mean()

    def merit(row: Row) -> float:
        perf, log_error = means.loc[tuple(_model(row))]
        return float(-log_error if row["method"] == OURS else perf)

    candidates: dict[str, list[Row]] = {}
    for row in rows:
        if "controller" in row:
            candidates.setdefault(controller_name(row["algorithm"], row["method"]), []).append(row)
    best = {name: max(trained, key=merit) for name, trained in candidates.items()}
    for name, row in best.items():
        with replacing(folder / CONTROLLER_FILE.format(name)) as scratch:
            scratch.write_bytes(base64.b64decode(row["controller"]))
    return {name: row["seed"] for name, row in best.items()}
