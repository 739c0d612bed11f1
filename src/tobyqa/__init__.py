"""An optimizer for objectives that drift."""

from importlib import import_module
from types import ModuleType

from tobyqa.errors import BudgetExhaustedError, InfeasibleError, JournalError
from tobyqa.insight import Prediction
from tobyqa.optimizer import Optimizer
from tobyqa.parameters import Choice, Float, Int, Ordered
from tobyqa.scipy_interface import minimize, scipy_method
from tobyqa.summary import Summary
from tobyqa.trial import Trial

__all__ = [
    "BudgetExhaustedError",
    "Choice",
    "Float",
    "InfeasibleError",
    "Int",
    "JournalError",
    "Optimizer",
    "Ordered",
    "Prediction",
    "Summary",
    "Trial",
    "minimize",
    "scipy_method",
]


def __getattr__(name: str) -> ModuleType:
    """`tobyqa.optuna` is imported on first use, so that only its users need Optuna."""
    if name == "optuna":
        return import_module("tobyqa.optuna")
    raise AttributeError(f"module 'tobyqa' has no attribute {name!r}")
