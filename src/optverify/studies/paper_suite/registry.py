"""Solver names and where their functions live. Nothing is imported until it is needed."""

_PACKAGE = "optverify.studies.paper_suite.solvers"

SOLVERS = {
    "adaptive": f"{_PACKAGE}.default_rules:adaptive",
    "cubic": f"{_PACKAGE}.published_rules:cubic",
    "cubic-hessian": f"{_PACKAGE}.published_rules:cubic_hessian",
    "cubic-plain-ratio": f"{_PACKAGE}.published_rules:cubic_plain_ratio",
    "cubic-no-kernel": f"{_PACKAGE}.published_rules:cubic_no_kernel",
    "py-bobyqa": f"{_PACKAGE}.noise_mode:py_bobyqa",
    "newuoa": f"{_PACKAGE}.powell:newuoa",
    "bobyqa": f"{_PACKAGE}.powell:bobyqa",
    "cobyqa": f"{_PACKAGE}.scipy_methods:cobyqa",
    "nelder-mead": f"{_PACKAGE}.scipy_methods:nelder_mead",
    "bfgs": f"{_PACKAGE}.scipy_methods:bfgs",
}
ABLATIONS = ("cubic-hessian", "cubic-plain-ratio", "cubic-no-kernel")


def solver_modules(solver: str) -> list[str]:
    """The modules that, with all they import, decide a solver's results."""
    return ["optverify.studies.paper_suite.run", SOLVERS[solver].partition(":")[0]]
