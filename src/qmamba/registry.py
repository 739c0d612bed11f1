"""Every method by name. Nothing heavy is imported until a method is asked for."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qmamba.controller import Controller
    from qmamba.selection import Training

OFFLINE = ("q-mamba", "q-transformer", "dt", "dema", "qdt", "qt")
ONLINE = ("rlpso", "lde", "gleet")
CONTROLS = ("random", "constant")

# The module under qmamba, and the controller's class.
_METHODS = {
    "q-mamba": ("offline.q_mamba", "QMamba"),
    "q-transformer": ("offline.q_transformer", "QTransformer"),
    "dt": ("offline.dt", "DecisionTransformer"),
    "dema": ("offline.dema", "DecisionMamba"),
    "qdt": ("offline.qdt", "QDT"),
    "qt": ("offline.qt", "QT"),
    "rlpso": ("online.rlpso", "RLPSO"),
    "lde": ("online.lde", "LDE"),
    "gleet": ("online.gleet", "GLEET"),
    "random": ("controls", "RandomControl"),
    "constant": ("controls", "ConstantControl"),
    "schedule": ("schedule", "Schedule"),
    "feedback": ("feedback", "Feedback"),
}


def module_of(method: str) -> str:
    if method not in _METHODS:
        raise ValueError(f"method {method!r} is none of {', '.join(_METHODS)}")
    return f"qmamba.{_METHODS[method][0]}"


def untrained(method: str, algorithm: str) -> "Controller":
    """An untrained controller."""
    return _class_of(method)(algorithm)


def trainer(method: str) -> Callable[..., "Training"]:
    """Offline trainers take (algorithm, data), and the others (algorithm, problems)."""
    if method in OFFLINE:
        return partial(import_module("qmamba.offline.learner").fit, _class_of(method))
    return getattr(import_module(module_of(method)), f"train_{method}")


def method_of(controller: "Controller") -> str:
    return next(name for name, (_, kind) in _METHODS.items() if kind == type(controller).__name__)


def _class_of(method: str) -> Any:
    return getattr(import_module(module_of(method)), _METHODS[method][1])
