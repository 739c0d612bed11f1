"""Random control, which has nothing to learn."""

from typing import Any

from qmamba.controller import Controller
from qmamba.controls import RandomControl


def make(algorithm: str) -> tuple[dict[str, Any], Controller]:
    return {}, RandomControl(algorithm)
