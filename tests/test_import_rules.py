"""Who may import what. Imports inside functions count too."""

import ast
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"

DRAWING = [
    f"optverify.studies.{path.parent.name}.{path.stem}"
    for pattern in ("section*.py", "figures.py")
    for path in SOURCE.glob(f"optverify/studies/*/{pattern}")
]

# What is imported: the only places that may import it.
ONLY_IN = {
    "optverify": ["optverify"],
    "tobyqa": ["tobyqa", "optverify"],
    "qmamba": ["qmamba", "optverify"],
    "snakemake": ["optverify.launcher"],
    "optverify.report": ["optverify.report", "optverify.studies.assemble", *DRAWING],
    "matplotlib": ["optverify.report", *DRAWING, "tobyqa.summary", "tobyqa.plots"],
    "optuna": ["optverify.methods.optuna_samplers", "tobyqa.optuna"],
    "pybobyqa": ["optverify.methods.quadratic_dfo", "optverify.studies.paper_suite.solvers"],
    "skopt": ["optverify.methods.gaussian_process"],
    "benchmarks": [],
    "": [],  # a relative import
}
# A place: what it may not import.
NEVER_IN = {
    # The report knows no study and computes no statistic, and no method marks its own work.
    "optverify.report": ["optverify.stats.paired", "optverify.studies", "scipy.stats"],
    "optverify.tasks": ["optverify.studies", "optverify.methods"],
    "optverify.stats": ["optverify.studies", "optverify.tasks", "optverify.methods"],
    "optverify.storage": ["optverify.studies", "optverify.tasks", "optverify.stats"],
    "optverify.methods": ["optverify.studies", "optverify.tasks"],
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = "." * node.level + (node.module or "")
            yield from (f"{origin}.{alias.name}" for alias in node.names)


IMPORTS = [
    (".".join(path.relative_to(SOURCE).with_suffix("").parts), name)
    for path in SOURCE.rglob("*.py")
    for name in imports_of(path)
]


def within(name, *places):
    return any(f"{name}.".startswith(f"{place}.") for place in places)


@pytest.mark.parametrize(("imported", "places"), ONLY_IN.items())
def test_only_these_places_import_it(imported, places):
    users = {module for module, name in IMPORTS if within(name, imported)}
    assert {module for module in users if not within(module, *places)} == set()
    assert users or not places


@pytest.mark.parametrize(("place", "barred"), NEVER_IN.items())
def test_this_place_never_imports_those(place, barred):
    names = {name for module, name in IMPORTS if within(module, place)}
    assert names and {name for name in names if within(name, *barred)} == set()


def test_tobyqa_needs_numpy_and_scipy_only():
    packages = {name.partition(".")[0] for module, name in IMPORTS if within(module, "tobyqa")}
    optional = {"matplotlib", "optuna"}  # ONLY_IN keeps them to the plot and the sampler
    assert packages - sys.stdlib_module_names - optional == {"numpy", "scipy", "tobyqa"}
