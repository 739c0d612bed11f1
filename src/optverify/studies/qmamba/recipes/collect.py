"""Collects trajectories on the training functions."""

from pathlib import Path
from typing import Any

from qmamba.controller import Controller
from qmamba.stages import Setup, collect
from qmamba.trajectories import Trajectories


def make(
    controllers: list[Controller], source: str, half: int, count: int, folder: Path, **setup: Any
) -> tuple[dict[str, Any], Trajectories]:
    return {}, collect(Setup(**setup), controllers, count, name=f"{source} {half}", folder=folder)
