"""One solver on one instance, reduced to a row of noise-free values."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from optverify.studies.paper_suite.oracle import BudgetSpentError, Instance, Oracle
from tobyqa.arrays import Array

Solver = Callable[[Oracle], Array]

# The least value so far is kept at these counts of evaluations, for the data profiles.
CHECKPOINTS = (20, 35, 50, 75, 100, 150, 200, 300, 450, 700, 1000, 1500)


def run(solver: Solver, instance: Instance, budget: int) -> dict[str, Any]:
    """A solver that crashes or overruns keeps the best point that it has seen."""
    oracle = Oracle(instance, budget)
    began = time.process_time()
    error = ""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            answer = solver(oracle)
        except BudgetSpentError:
            answer = oracle.best_seen
        except Exception as crash:
            if not oracle.truths:  # it never started, so the fault is in how it was set up
                raise
            answer, error = oracle.best_seen, type(crash).__name__
        returned = oracle.truth(answer)
    return {
        **instance._asdict(),
        "budget": budget,
        "evaluations": len(oracle.truths),
        "error": error,
        "start": oracle.truth(oracle.start),
        "queried": min(oracle.truths),
        "returned": returned,
        **{f"after_{count}": min(oracle.truths[:count]) for count in CHECKPOINTS if count < budget},
        "seconds": time.process_time() - began,
    }
