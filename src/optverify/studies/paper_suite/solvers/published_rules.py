"""The cubic rules and their ablations, told the noise level as in the manuscript.

The rules are driven directly. The queries are those of `tobyqa.minimize(rules="cubic")`, but the
results then depend on no other rule set's code, so a change to one reruns none of these.
"""

from functools import partial

import numpy as np

from optverify.studies.paper_suite.ablations import NoKernel, PlainRatio, WithHessian
from optverify.studies.paper_suite.oracle import Oracle
from tobyqa.arrays import Array
from tobyqa.rules.base import Domain, Observation
from tobyqa.rules.cubic import Cubic
from tobyqa.trial import LARGEST_VALUE


def _solve(rules_class: type[Cubic], oracle: Oracle) -> Array:
    start = oracle.start
    n = len(start)
    infinite, nothing_pending = np.full(n, np.inf), np.empty((0, n))
    domain = Domain(np.zeros(n), -infinite, infinite, np.asarray, tuple(range(n)), oracle.budget)
    rules = rules_class(domain, np.random.default_rng(oracle.seed), noise=oracle.noise)
    for time in range(oracle.budget):
        proposal = rules.propose(nothing_pending)
        value = oracle(start + proposal.point)
        seen = value if abs(value) < LARGEST_VALUE else np.nan
        rules.observe(Observation(proposal.point, time, seen, proposal))
        if rules.converged:
            break
    return start + rules.estimate().point


cubic = partial(_solve, Cubic)
cubic_hessian = partial(_solve, WithHessian)
cubic_plain_ratio = partial(_solve, PlainRatio)
cubic_no_kernel = partial(_solve, NoKernel)
