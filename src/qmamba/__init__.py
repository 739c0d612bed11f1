"""Q-Mamba: controllers that set an evolutionary algorithm's parameters at each generation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qmamba.minimization import minimize
    from qmamba.problems import Problem
    from qmamba.storage import load, save
    from qmamba.training import train

__all__ = ["Problem", "load", "minimize", "save", "train"]

_MODULES = {
    "Problem": "problems",
    "load": "storage",
    "minimize": "minimization",
    "save": "storage",
    "train": "training",
}
_EXTRA = {"cocoex", "llvmlite", "numba", "safetensors", "torch"}


def __getattr__(name: str) -> Any:
    """Imports on first use, since the workflow reads the methods' names without loading torch."""
    if name not in _MODULES:
        raise AttributeError(f"module 'qmamba' has no attribute {name!r}")
    try:
        return getattr(import_module(f"qmamba.{_MODULES[name]}"), name)
    except ModuleNotFoundError as error:
        if error.name in _EXTRA:
            error.add_note("qmamba needs its extra. In a clone: pip install '.[qmamba]'")
        raise
