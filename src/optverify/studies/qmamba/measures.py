"""One value for each algorithm, measure, method and training seed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from optverify.storage.tables import Tables
from optverify.studies.qmamba.settings import MAIN, MODEL
from qmamba.registry import ONLINE

PERF, LOG_ERROR, RANK = "perf", "log_error", "rank"
HELD_OUT_PERF, HELD_OUT_LOG_ERROR = "validation_perf", "validation_log_error"
GAIN, SPEED = "transfer_gain", "speed"
WITH_TEACHERS = f"{MAIN} with teachers and data"


def scores(tables: Tables) -> pd.DataFrame:
    """Means over functions, or over tasks."""
    tested = pd.concat([tables["scores"], tables["ablation"].query("method != @MAIN")])
    sources = {
        PERF: (tested, "perf"),
        LOG_ERROR: (tested, "log_error"),
        RANK: (ranked(tables["scores"]), "rank"),
        HELD_OUT_PERF: (tables["validation"], "perf"),
        HELD_OUT_LOG_ERROR: (tables["validation"], "log_error"),
        GAIN: (gains(tables["transfer"]), "gain"),
    }
    return pd.concat(
        table.groupby(MODEL, sort=False)[column]
        .mean()
        .reset_index(name="value")
        .assign(measure=name)
        for name, (table, column) in sources.items()
        if len(table)
    )


def ranked(table: pd.DataFrame) -> pd.DataFrame:
    """1 is the least error on that function, among the methods of that seed. Ties share."""
    return table.assign(rank=table.groupby(["algorithm", "function", "seed"]).log_error.rank())


def gains(transfer: pd.DataFrame) -> pd.DataFrame:
    """The rise of the best return, over the task's mean rise, so that each task counts alike.

    That mean is over all methods, so swapping two of them leaves it alone, as the test assumes.
    """
    rise = (transfer.best_return - transfer.first_return).astype(float)
    return transfer.assign(gain=(rise / rise.groupby(transfer.task).transform("mean")).fillna(0))


def training_seconds(tables: Tables, methods: Sequence[str]) -> pd.DataFrame:
    """Each method's own training, and all that has to run before there is a Q-Mamba."""
    spent = tables["seconds"].query("step in ['train', 'collect']")
    needed = spent[spent.method.isin([MAIN, *ONLINE, "taught-1", "explored-1"])]
    whole = needed.groupby(["algorithm", "seed"], sort=False).seconds.sum().reset_index()
    own = spent[spent.method.isin([*methods, *ONLINE])]
    return pd.concat([own, whole.assign(method=WITH_TEACHERS)])[[*MODEL, "seconds"]]


def speeds(seconds: pd.DataFrame) -> pd.DataFrame:
    """Higher is better, as for Perf, and a difference of 1 is half the time."""
    clock_tick = 1e-3
    return seconds.assign(measure=SPEED, value=-np.log2(seconds.seconds.clip(lower=clock_tick)))
