"""An optimizer for objectives that drift."""

from tobyqa.optimizer import Optimizer
from tobyqa.parameters import Choice, Float, Int
from tobyqa.scipy_interface import minimize
from tobyqa.trial import Trial

__all__ = ["Choice", "Float", "Int", "Optimizer", "Trial", "minimize"]
