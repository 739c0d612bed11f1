import numpy as np
import pandas as pd
import pytest
from hpo_benchmarks import NASBench201
from scipy.interpolate import RegularGridInterpolator

from benchmarks.spaces import cases, models, runs
from benchmarks.spaces.axes import Axis
from benchmarks.spaces.summary import summarise
from benchmarks.spaces.tables import Table, published, random_params

AXES = (
    Axis("kind", "choice", ("flat", "curved")),
    Axis("x", "real", (0.1, 1.0, 10.0), log=True),
    Axis("y", "real", (0.0, 0.2, 1.0), parent="kind", when=("curved",)),
)


@pytest.fixture
def table():
    cells = [tuple(cell) for cell, _ in models._grid(AXES, [], {})]
    measured = np.random.default_rng(0).random((len(cells), 2, 2))
    return Table(AXES, {cell: row for row, cell in enumerate(cells)}, measured)


def test_tables_interpolate_as_scipy_does(table):
    curved = table.measured[3:].reshape(3, 3, 2, 2)
    reference = RegularGridInterpolator(([-1, 0, 1], AXES[2].levels), curved)
    for x, y in [(0.3, 0.1), (10.0, 0.7), (0.1, 1.0)]:
        found = table.repeats({"kind": "curved", "x": x, "y": y})
        assert found == pytest.approx(reference([np.log10(x), y])[0])


def test_a_published_table_holds_what_its_own_interface_gives():
    table, bench = (
        published("cifar10", "latency"),
        NASBench201("cifar10", 0, ["val_acc", "latency"]),
    )
    for seed in range(20):
        params = random_params(table.axes, np.random.default_rng(seed))
        given = bench(params)
        assert [-given["val_acc"], given["latency"]] in table.repeats(params).tolist()


def test_an_infeasible_answer_never_scores_well(table):
    problem, rng = cases.Problem.of("made up", table, constrained=True), np.random.default_rng(1)
    scores = pd.DataFrame(problem.score(random_params(AXES, rng)) for _ in range(200))
    assert scores.regret[~scores.feasible].min() >= 1 > scores.regret[scores.feasible].min()


def test_the_grid_pairs_runs_and_pays_for_each_once(table, tmp_path, monkeypatch):
    assert not cases.TUNING.keys() & cases.HELD_OUT.keys()
    monkeypatch.setattr(runs, "load", lambda name, *_: cases.Problem.of(name, table, False))
    blocks = [runs.Block(False, 12, "linear", {"quick": 2})]
    grid = ["cifar10"], blocks, [*runs.OURS, "optuna-tpe-group"], tmp_path
    first = list(runs.run_grid(*grid))
    monkeypatch.setattr(runs, "run", lambda *_: pytest.fail("it ran again"))
    assert list(runs.run_grid(*grid)) == first
    assert summarise(pd.DataFrame(first)).pairs.tolist() == [2, 2]
