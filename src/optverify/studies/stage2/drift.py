"""How strong the drift is, and how far from the additive kind that the method assumes."""

import pandas as pd

from optverify.tasks.images.settings import PRIMARY


def centre_curves(probe: pd.DataFrame) -> pd.DataFrame:
    """The centre configuration's loss and accuracy over time, for each seed."""
    by_moment = probe[probe.centre].groupby(["scenario", "seed", "time"], sort=False)
    return by_moment[["loss", "accuracy"]].mean().reset_index()


def training_noise(probe: pd.DataFrame) -> float:
    """The pooled standard deviation of the centre's loss over repeated trainings."""
    repeats = probe[probe.centre & (probe.scenario == PRIMARY)]
    return float(
        repeats[repeats.time == repeats.time.max()].groupby("seed").loss.var().mean() ** 0.5
    )


def network_changes(probe: pd.DataFrame) -> pd.DataFrame:
    """Each random configuration at the first and the last moment of each scenario."""
    by_network = probe[~probe.centre].groupby(["scenario", "seed", "network"], sort=False)
    first, last = by_network.first(skipna=False), by_network.last(skipna=False)
    ends = {"first_loss": first.loss, "last_loss": last.loss, "last_accuracy": last.accuracy}
    return pd.DataFrame(ends).assign(change=last.loss - first.loss).dropna().reset_index()


def drift_summary(probe: pd.DataFrame) -> pd.DataFrame:
    """One row per scenario; every figure is a mean over seeds."""
    curves, changes = centre_curves(probe), network_changes(probe)
    centre = curves.groupby(["scenario", "seed"], sort=False)
    clean = curves[curves.scenario == "static"].groupby("seed").accuracy.first()
    networks = changes.groupby(["scenario", "seed"], sort=False)

    def rank_correlation(first: str, second: str) -> pd.Series:
        return networks[[first, second]].corr("spearman")[first].xs(second, level=-1)

    by_seed = {
        "centre_movement": centre.loss.max() - centre.loss.min(),
        "median_to_best_gap": networks.last_loss.median() - networks.last_loss.min(),
        "accuracy_kept": centre.accuracy.min().div(clean, level="seed"),
        "change_spread": networks.change.std(),
        "rank_correlation": rank_correlation("first_loss", "last_loss"),
        "loss_accuracy_correlation": rank_correlation("last_loss", "last_accuracy"),
    }
    summary = pd.DataFrame(by_seed).groupby("scenario", sort=False).mean()
    return summary.assign(training_noise=training_noise(probe)).reset_index()
