"""Trains a controller on collected trajectories."""

from pathlib import Path
from typing import Any

from qmamba.controller import Controller
from qmamba.dataset import mixed
from qmamba.stages import Setup, train_offline
from qmamba.trajectories import Trajectories, joined


def make(
    method: str,
    taught: list[Trajectories],
    explored: list[Trajectories],
    share: float,
    count: int,
    options: dict[str, Any],
    folder: Path,
    **setup: Any,
) -> tuple[dict[str, Any], Controller]:
    data = mixed(joined(taught), joined(explored), share, count)
    chosen = train_offline(Setup(**setup), method, data, folder=folder, **options)
    return {"scores": chosen.scores, "training_seconds": chosen.training_seconds}, chosen.controller
