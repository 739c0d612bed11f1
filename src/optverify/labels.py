"""The one name that people see for each method. The ids stay in the files."""

LABELS = {
    "tobyqa-trust-region": "Published TOBYQA",
    "with-time": "Published TOBYQA",
    "no-time": "Published (no time column)",
    "ratio-as-written": "Published (ratio as written)",
    "tobyqa": "Our extension",
    "tobyqa-control": "Our extension (with a control)",
    "tobyqa-track": "Our extension (tracking)",
    "random": "Random",
    "random-detrended": "Random (detrended)",
    "start": "Never moving",
    "centre": "No tuning",
    "gp-bo": "GP-BO",
    "gp-time": "GP-BO with time",
    "botorch-time": "BoTorch with time",
    "quadratic-dfo": "Quadratic DFO",
    "optuna-gp": "Optuna GP",
    "optuna-tpe": "Optuna TPE",
    "frozen": "Frozen window",
    "hindsight": "Hindsight",
    "cubic": "Published TOBYQA (cubic)",
    "cubic-hessian": "Cubic (G in the step)",
    "cubic-plain-ratio": "Cubic (γ = 0 in the test)",
    "cubic-no-kernel": "Cubic (no Φ)",
    "adaptive": "Our extension",
    "py-bobyqa": "Py-BOBYQA",
    "newuoa": "NEWUOA",
    "bobyqa": "BOBYQA",
    "cobyqa": "COBYQA",
    "nelder-mead": "Nelder–Mead",
    "bfgs": "BFGS",
    "q-mamba": "Q-Mamba",
    "q-transformer": "Q-Transformer",
    "dt": "DT",
    "dema": "DeMa",
    "qdt": "QDT",
    "qt": "QT",
    "rlpso": "RLPSO",
    "lde": "LDE",
    "gleet": "GLEET",
    "constant": "Tuned constant",
}


def label(method: str) -> str:
    """A user's own method keeps its name."""
    return LABELS.get(method, method)
