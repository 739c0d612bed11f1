"""Trains a controller that learns from episodes of its own."""

from pathlib import Path
from typing import Any

from qmamba.controller import Controller
from qmamba.stages import Setup, train_online


def make(
    method: str, episodes: int, folder: Path, **setup: Any
) -> tuple[dict[str, Any], Controller]:
    chosen = train_online(Setup(**setup), method, episodes=episodes, folder=folder)
    return {"scores": chosen.scores, "training_seconds": chosen.training_seconds}, chosen.controller
