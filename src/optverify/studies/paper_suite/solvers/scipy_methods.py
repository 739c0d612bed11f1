"""SciPy's Nelder–Mead, BFGS and COBYQA."""

from contextlib import suppress

from scipy.optimize import minimize

from optverify.studies.paper_suite.oracle import BudgetSpentError, Oracle
from tobyqa.arrays import Array


def _solve(method: str, oracle: Oracle) -> Array:
    limits = {"maxfev": oracle.budget, "maxiter": 10 * oracle.budget}
    answer: Array = minimize(oracle, oracle.start, method=method, options=limits).x
    return answer


def nelder_mead(oracle: Oracle) -> Array:
    return _solve("Nelder-Mead", oracle)


def cobyqa(oracle: Oracle) -> Array:
    return _solve("COBYQA", oracle)


def bfgs(oracle: Oracle) -> Array:
    """With the manuscript's differences of 1e-4. It has no limit on evaluations of its own."""
    iterates = [oracle.start]
    with suppress(BudgetSpentError):
        minimize(
            oracle,
            oracle.start,
            method="BFGS",
            options={"eps": 1e-4},
            callback=lambda x: iterates.append(x.copy()),
        )
    return iterates[-1]
