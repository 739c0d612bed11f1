"""Powell's NEWUOA and BOBYQA from NLopt, with the radii that his own drivers default to."""

import nlopt

from optverify.studies.paper_suite.oracle import Oracle
from tobyqa.arrays import Array

FIRST_RADIUS, LAST_RADIUS = 1.0, 1e-6


def _solve(algorithm: int, oracle: Oracle) -> Array:
    solver = nlopt.opt(algorithm, len(oracle.start))
    solver.set_min_objective(lambda x, gradient: oracle(x))
    solver.set_initial_step(FIRST_RADIUS)
    solver.set_xtol_abs(LAST_RADIUS)
    solver.set_maxeval(oracle.budget)
    answer: Array = solver.optimize(oracle.start)
    return answer


def newuoa(oracle: Oracle) -> Array:
    return _solve(nlopt.LN_NEWUOA, oracle)


def bobyqa(oracle: Oracle) -> Array:
    return _solve(nlopt.LN_BOBYQA, oracle)
