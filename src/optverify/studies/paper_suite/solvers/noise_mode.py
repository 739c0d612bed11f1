"""Py-BOBYQA with its defaults for noisy objectives, as the manuscript runs it."""

import numpy as np
import pybobyqa

from optverify.studies.paper_suite.oracle import Oracle
from tobyqa.arrays import Array


def py_bobyqa(oracle: Oracle) -> Array:
    np.random.seed(oracle.seed)  # noqa: NPY002 - the library draws from the global generator
    result = pybobyqa.solve(
        oracle, oracle.start, maxfun=oracle.budget, objfun_has_noise=True, do_logging=False
    )
    if result.flag < 0:
        raise ArithmeticError(result.msg)
    answer: Array = result.x
    return answer
