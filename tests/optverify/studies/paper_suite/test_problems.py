import numpy as np
import pytest
from optiprofiler.problem_libs.s2mpj.s2mpj_tools import s2mpj_load
from scipy.optimize import rosen

from optverify.studies.paper_suite.problems import PROBLEMS

NOT_IN_S2MPJ = {"arglinc", "broydn7d", "chainwoo", "dqdrtic", "srosenbr"}
RENAMED = {
    "broydn3d": "BROYDN3DLS",
    "dixmaana": "DIXMAANA1",
    "dixmaane": "DIXMAANE1",
    "dixmaani": "DIXMAANI1",
    "integreq": "INTEQNELS",
    "sinquad": "SINQUAD2",
    "trigon": "TRIGON1",
}


def size_arguments(name, n):
    """S2MPJ sizes some problems by their number of blocks or of equations."""
    if name.startswith("dixmaan"):
        return (n // 3,)
    special = {
        "woods": (n // 4,),
        "cragglvy": (n // 2 - 1,),
        "arglina": (n, 2 * n),
        "arglinb": (n, 2 * n),
    }
    return special.get(name, (n,))


def value(name, x):
    return PROBLEMS[name].formula(len(x))(x)


@pytest.mark.parametrize("name", sorted(PROBLEMS.keys() - NOT_IN_S2MPJ))
def test_formula_equals_cutest(name):
    n = 36 if name.startswith("curly") else 12  # S2MPJ needs n above the band
    reference = s2mpj_load(RENAMED.get(name, name.upper()), *size_arguments(name, n))
    rng = np.random.default_rng(0)
    tolerance = 1e-5 if name == "scosine" else 1e-9  # it takes the cosine of numbers near 1e10
    for x in (rng.normal(size=n), 1e-5 * rng.normal(size=n), PROBLEMS[name].start(n)):
        padded = np.pad(x, 1) if name == "integreq" else x  # it counts the boundary as variables
        assert value(name, x) == pytest.approx(reference.fun(padded), rel=tolerance, abs=1e-13)


def test_formulas_that_s2mpj_lacks_equal_their_definitions():
    x = np.random.default_rng(1).normal(size=8)
    padded = np.pad(x, 1)
    inner = sum((j + 1) * x[j] for j in range(1, 7))
    wood = s2mpj_load("WOODS", 1).fun
    expected = {
        "srosenbr": sum(rosen(pair) for pair in x.reshape(-1, 2)),
        "chainwoo": 1 + sum(wood(x[i : i + 4]) for i in (0, 2, 4)),
        "dqdrtic": sum(x[i] ** 2 + 100 * x[i + 1] ** 2 + 100 * x[i + 2] ** 2 for i in range(6)),
        "arglinc": 2 + sum((i * inner - 1) ** 2 for i in range(1, 15)),
        "broydn7d": sum(abs(x[i] + x[i + 4]) ** (7 / 3) for i in range(4))
        + sum(
            abs(1 - padded[i] - 2 * padded[i + 2] + (3 - 2 * x[i]) * x[i]) ** (7 / 3)
            for i in range(8)
        ),
    }
    assert {name: value(name, x) for name in NOT_IN_S2MPJ} == pytest.approx(expected)


def test_coordinates_past_the_last_block():
    x = np.random.default_rng(2).normal(size=11)
    assert value("woods", x) == value("woods", x[:8])
    assert value("powellsg", x) == value("powellsg", x[:8])
    assert value("dixmaanl", x) == pytest.approx(value("dixmaanl", x[:9]) + x[9:] @ x[9:])


@pytest.mark.parametrize("n", [5, 6, 10, 20, 50])
def test_all_65_problems_start_at_a_finite_value(n):
    starts = [value(name, problem.start(n)) for name, problem in PROBLEMS.items()]
    assert len(starts) == 65
    assert np.isfinite(starts).all()
