"""A sampler and a pruner for Optuna."""

from tobyqa.optuna.pruner import TobyqaPruner
from tobyqa.optuna.sampler import TobyqaSampler

__all__ = ["TobyqaPruner", "TobyqaSampler"]
