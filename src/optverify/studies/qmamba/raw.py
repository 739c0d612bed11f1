"""A run's raw tables, read back whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from optverify.errors import InputError
from optverify.storage.provenance import read_provenance
from optverify.studies.qmamba.settings import MAIN, RAW_TABLES, QMambaSettings
from optverify.studies.qmamba.variants import ABLATIONS
from qmamba.problems import TEST, VALIDATION
from qmamba.registry import ONLINE

Key = tuple[str, str, int, str]  # algorithm, method, seed, and the function, task or step


@dataclass(frozen=True)
class Run:
    settings: QMambaSettings
    provenance: dict[str, Any]
    tables: dict[str, pd.DataFrame]


def read_run(folder: Path) -> Run:
    """Refuses a table that lacks a row or has one twice: either could change a verdict."""
    provenance = read_provenance(folder)
    settings = QMambaSettings(**provenance["config"])
    tables = {name: pd.read_csv(folder / f"{name}.csv") for name in RAW_TABLES}
    for name, (column, expected) in _expected(settings, bool(provenance["simulator"])).items():
        complete = tables[name].dropna()[["algorithm", "method", "seed", column]]
        found = list(complete.itertuples(index=False, name=None))
        if name == "seconds":  # only the costs that a claim rests on
            found = list(filter(set(expected).__contains__, found))
        if sorted(found) != sorted(expected):
            odd = sorted(set(found) ^ set(expected))
            raise InputError(
                f"{folder / name}.csv must hold each of its config's {len(expected)} rows once, "
                f"but has {len(found)} complete ones" + (f"; see {odd[0]}" if odd else "")
            )
    return Run(settings, provenance, tables)


def _expected(settings: QMambaSettings, simulated: bool) -> dict[str, tuple[str, list[Key]]]:
    def everywhere(methods: Sequence[str], parts: Sequence[str]) -> list[Key]:
        budgets = settings.budgets().items()
        return [key for a, b in budgets for key in product([a], methods, b.seeds, parts)]

    def on_alg0(methods: Sequence[str], seeds: int, parts: Sequence[str]) -> list[Key]:
        return list(product(["alg0"], methods, settings.alg0.seeds[:seeds], parts))

    test, held_out = ([f"f{number}" for number in split] for split in (TEST, VALIDATION))
    variants, ablated = [variant.name for variant in ABLATIONS], settings.ablation_seeds
    validated = everywhere(settings.methods, held_out) + on_alg0(variants, ablated, held_out)
    moved = settings.transfer.seeds * simulated
    trained = {*settings.methods, *ONLINE} - {"random"}
    costs = everywhere(list(trained), ["train"]) + everywhere(
        ["taught-1", "explored-1"], ["collect"]
    )
    return {
        "scores": ("function", everywhere(settings.methods, test)),
        "validation": ("function", validated),
        "ablation": ("function", on_alg0([MAIN, *variants], ablated, test)),
        "transfer": ("task", on_alg0(settings.transferred(), moved, settings.transfer.tasks)),
        "seconds": ("step", costs),
    }
