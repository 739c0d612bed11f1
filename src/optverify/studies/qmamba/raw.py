"""A run's raw tables, read back whole."""

from collections.abc import Sequence
from itertools import product

from optverify.storage.tables import Tables, require_rows
from optverify.studies.qmamba.settings import MAIN, MODEL, QMambaSettings
from optverify.studies.qmamba.study import QMamba
from optverify.studies.qmamba.variants import ABLATIONS
from qmamba.problems import TEST, VALIDATION
from qmamba.registry import ONLINE

Key = tuple[str, str, int, str]  # algorithm, method, seed, and the function, task or step


def read_raw(study: QMamba) -> Tables:
    tables = {name: study.table(name) for name in study.raw_tables}
    simulated = bool(study.provenance["simulator"])
    for name, (column, expected) in _expected(study.settings, simulated).items():
        complete = tables[name].dropna()[[*MODEL, column]]
        if name == "seconds":  # only the costs that a claim rests on
            complete = complete[complete.apply(tuple, axis=1).isin(set(expected))]
        require_rows(str(study.path(name)), complete, expected)
    return tables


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
