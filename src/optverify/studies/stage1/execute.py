"""Runs every experiment of Stage 1."""

import logging
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from optverify.studies.base import Rows, Study
from optverify.studies.stage1 import fit_experiments, search_experiments, summaries
from optverify.studies.stage1.ratio_experiment import ratio_decisions
from optverify.studies.stage1.settings import Stage1Settings

log = logging.getLogger(__name__)

Experiment = Callable[[np.random.Generator], fit_experiments.Rows]

FITS: dict[str, Experiment] = {
    "invariance": fit_experiments.invariance,
    "well_posed": fit_experiments.well_posed,
    "interpolation": fit_experiments.interpolation,
    "ridge_benefit": fit_experiments.ridge_benefit,
    "residual": fit_experiments.residuals,
    "objective": fit_experiments.objective,
    "ratio": ratio_decisions,
    "nonlinear": fit_experiments.nonlinear_bias,
    "kernel": fit_experiments.kernel_covariance,
}
SEARCHES: dict[str, Experiment] = {
    "closed_loop": search_experiments.closed_loop,
    "limits": search_experiments.limits,
}


def run_cases(name: str, seed: int, count: int) -> pd.DataFrame:
    """Each case has its own stream, so that more cases or another experiment change no old one."""
    log.info("%s: %d cases", name, count)
    experiment, stream = (FITS | SEARCHES)[name], [seed, zlib.crc32(name.encode())]
    return pd.DataFrame(
        {"case": case, **row}
        for case in range(count)
        for row in experiment(np.random.default_rng([*stream, case]))
    )


def run_experiments(settings: Stage1Settings) -> dict[str, pd.DataFrame]:
    tables = {name: run_cases(name, settings.seed, settings.cases) for name in FITS}
    tables |= {name: run_cases(name, settings.seed, settings.runs) for name in SEARCHES}
    tables["bad_steps"] = summaries.bad_steps(tables["closed_loop"])
    tables["curves"] = summaries.curves(tables)
    return tables | search_experiments.example(np.random.default_rng(settings.seed))


def run(study: Study, work: Any) -> Rows:
    tables = run_experiments(Stage1Settings(**work))
    return {name: table.to_dict("records") for name, table in tables.items()}
