"""Our extension, as a user gets it: `tobyqa.minimize` with no options and no noise level."""

from optverify.studies.paper_suite.oracle import Oracle
from tobyqa.arrays import Array
from tobyqa.scipy_interface import minimize


def adaptive(oracle: Oracle) -> Array:
    answer: Array = minimize(oracle, oracle.start, budget=oracle.budget, seed=oracle.seed).x
    return answer
