"""From raw tables to one number per run and measure, and to the means that are plotted."""

import numpy as np
import pandas as pd

from optverify.errors import InputError
from optverify.studies.stage2.tables import RUN
from optverify.tasks.images.settings import PRIMARY

FINAL, EARLY, CATASTROPHIC = "test_accuracy", "test_accuracy_over_budgets", "catastrophic_updates"
NOISE_DEVIATIONS = 2.0  # of the difference between two trainings; a larger rise is no accident


def losses(scores: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Columns: scenario, method, seed, measure, value.

    An answer with no finite score counts as the scenario's worst: dropping it would be a favour.
    """
    values = scores.melt(RUN, names, "measure", "_value").rename(columns={"_value": "value"})
    finite = values.value.where(np.isfinite(values.value))
    values["value"] = finite.fillna(
        finite.groupby([values.scenario, values.measure]).transform("max")
    )
    for row in values[values.value.isna()].head(1).itertuples():
        raise InputError(f"No answer has a finite {row.measure} in the scenario {row.scenario}")
    return values


def measures(
    trials: pd.DataFrame, scores: pd.DataFrame, budgets: pd.DataFrame, training_noise: float
) -> pd.DataFrame:
    """Of the image task, in the same columns."""
    threshold = NOISE_DEVIATIONS * np.sqrt(2) * training_noise
    # Only a method that always stands on a trial it has run has moves that can be scored.
    centred = trials[trials.scenario == PRIMARY].groupby("method").filter(_stands_on_its_trials)
    moves = {run: _rises(rows) for run, rows in centred.groupby(RUN)}
    columns = {
        FINAL: scores.set_index(RUN).test_accuracy.to_dict(),
        EARLY: budgets.groupby(RUN).test_accuracy.mean().to_dict(),
        CATASTROPHIC: {run: (rises > threshold).sum() for run, rises in moves.items()},
        "updates": {run: len(rises) for run, rises in moves.items()},
        "failed_trials": trials.groupby(RUN).failed.sum().to_dict(),
    }
    rows = [
        (*run, name, value) for name, by_run in columns.items() for run, value in by_run.items()
    ]
    return pd.DataFrame(rows, columns=[*RUN, "measure", "value"])


def progress(trials: pd.DataFrame) -> pd.DataFrame:
    """Validation accuracy by trial, as observed and as the best so far, averaged over seeds."""
    best = trials.assign(best_accuracy=trials.groupby(RUN).accuracy.cummax())
    by_trial = best.groupby(["scenario", "method", "trial"], sort=False)
    return by_trial[["accuracy", "best_accuracy"]].mean().reset_index()


def thinking_time(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.groupby("method", sort=False).optimizer_seconds.mean().reset_index()


def _stands_on_its_trials(trials: pd.DataFrame) -> bool:
    return bool(trials.incumbent.notna().all())


def _rises(run: pd.DataFrame) -> np.ndarray:
    """For each move of the recommendation, the change of loss on common validation data."""
    run = run.sort_values("trial")
    centres = run.incumbent.to_numpy(dtype=int)
    losses = run.reference_loss.fillna(np.finfo(float).max).to_numpy()
    rises: np.ndarray = np.diff(losses[centres])[np.diff(centres) != 0]
    return rises
