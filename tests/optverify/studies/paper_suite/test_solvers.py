from pkgutil import resolve_name

import numpy as np
import pytest
from scipy.optimize import minimize

import tobyqa
from optverify.studies.paper_suite.ablations import cubic_step
from optverify.studies.paper_suite.oracle import Instance, Oracle
from optverify.studies.paper_suite.registry import ABLATIONS, SOLVERS
from optverify.studies.paper_suite.run import run

EASY = Instance("dqdrtic", "Static", 5, 0)


def solver(name):
    return resolve_name(SOLVERS[name])


@pytest.mark.parametrize("name", SOLVERS)
def test_solver_descends_within_its_budget_and_repeats_itself(name):
    first, second = (run(solver(name), EASY, 60) | {"seconds": 0} for _ in range(2))
    assert first == second
    assert first["evaluations"] <= 60
    assert first["error"] == ""
    assert first["queried"] < first["start"]


@pytest.mark.parametrize("problem", ["genrose", "arglina", "sbrybnd"])
def test_cubic_makes_the_queries_of_the_public_interface(problem):
    direct, public = (Oracle(Instance(problem, "Linear", 6, 0), 200) for _ in range(2))
    answer = solver("cubic")(direct)
    result = tobyqa.minimize(
        public, public.start, budget=200, seed=public.seed, rules="cubic", noise=public.noise
    )
    assert direct.truths == public.truths
    assert np.array_equal(answer, result.x)


def test_each_ablation_shares_the_probes_and_then_parts():
    instance = Instance("genrose", "Linear", 6, 0)
    oracles = {name: Oracle(instance, 200) for name in ("cubic", *ABLATIONS)}
    for name, oracle in oracles.items():
        solver(name)(oracle)
    assert len({tuple(oracle.truths[:13]) for oracle in oracles.values()}) == 1
    assert len({tuple(oracle.truths) for oracle in oracles.values()}) == 4


@pytest.mark.parametrize("seed", range(10))
def test_cubic_step_is_no_worse_than_a_multistart_search(seed):
    rng = np.random.default_rng(seed)
    gradient, weight = rng.normal(size=3), rng.lognormal()
    hessian = np.diag(np.sort(3 * rng.normal(size=3)))
    if seed % 2:
        gradient[0] = 0  # the hard case, if that curvature is negative

    def model(s):
        return s @ gradient + s @ hessian @ s / 2 + weight * np.linalg.norm(s) ** 3 / 3

    best = min(minimize(model, 3 * rng.normal(size=3)).fun for _ in range(4))
    assert model(cubic_step(gradient, hessian, weight)) <= best + 1e-7


def test_a_solver_that_crashes_keeps_what_it_reached():
    def crashes(oracle):
        oracle(oracle.start)
        oracle(np.zeros(5))
        raise ZeroDivisionError

    row = run(crashes, EASY, 50)
    assert (row["error"], row["evaluations"]) == ("ZeroDivisionError", 2)
    assert row["queried"] == row["returned"] == row["after_35"] == 0


def test_a_solver_that_overruns_is_stopped():
    def endless(oracle):
        while True:
            oracle(oracle.start)

    row = run(endless, EASY, 30)
    assert (row["error"], row["evaluations"]) == ("", 30)


def test_a_solver_that_cannot_start_is_not_scored_as_a_loss():
    with pytest.raises(TypeError):
        run(lambda: None, EASY, 30)
