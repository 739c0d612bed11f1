"""The manuscript's solve rates in per cent (Yao and Xie, TOBYQA repository at e3236b0)."""

from optverify.studies.paper_suite.registry import ABLATIONS

BUDGET = 1500
DIMENSIONS = (6, 10, 20)
TAUS = (1e-1, 1e-3, 1e-5, 1e-7)
TAU = 1e-3  # of the table by channel, and of every claim
SOLVERS = ("cubic", *ABLATIONS, "py-bobyqa", "newuoa", "bobyqa", "nelder-mead", "bfgs")

_CHANNELS = ("Chaotic", "Hetero", "Linear", "MultCoupling", "PeriodicAdd", "PeriodicMult", "Static")
_BY_CHANNEL = {
    "cubic": (56.0, 50.1, 64.9, 56.5, 56.2, 59.2, 57.9),
    "cubic-hessian": (47.4, 55.1, 66.4, 61.2, 50.6, 63.9, 59.5),
    "cubic-plain-ratio": (9.6, 7.1, 8.5, 55.5, 12.7, 46.2, 56.0),
    "cubic-no-kernel": (29.0, 30.1, 39.9, 35.5, 34.6, 36.3, 34.5),
    "py-bobyqa": (14.2, 3.0, 4.0, 55.4, 19.3, 42.1, 59.3),
    "newuoa": (10.4, 11.6, 10.1, 29.4, 14.7, 20.1, 24.9),
    "nelder-mead": (1.1, 0.0, 0.6, 12.3, 3.1, 6.3, 10.9),
    "bfgs": (1.9, 0.0, 0.4, 0.3, 0.8, 0.8, 0.3),
}
_BY_TAU_AND_DIMENSION = {
    "cubic": ((91.4, 88.6, 87.3), (70.2, 59.9, 41.7), (34.4, 32.0, 26.2), (28.3, 27.7, 24.0)),
    "py-bobyqa": ((74.8, 60.7, 41.4), (46.9, 27.3, 10.3), (24.4, 14.2, 7.0), (21.1, 12.5, 6.5)),
    "newuoa": ((71.6, 60.8, 55.9), (20.5, 17.5, 13.8), (8.3, 10.4, 9.5), (4.9, 5.8, 7.8)),
}

# (solver, τ, a channel or a dimension such as "n = 6") → the rate by best queried point
RATES = {
    (solver, TAU, channel): rate
    for solver, rates in _BY_CHANNEL.items()
    for channel, rate in zip(_CHANNELS, rates, strict=True)
} | {
    (solver, tau, f"n = {n}"): rate
    for solver, table in _BY_TAU_AND_DIMENSION.items()
    for tau, rates in zip(TAUS, table, strict=True)
    for n, rate in zip(DIMENSIONS, rates, strict=True)
}
