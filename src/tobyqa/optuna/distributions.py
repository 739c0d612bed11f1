"""Optuna's distributions as our parameters."""

from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from tobyqa.parameters import Choice, Float, Int, Parameter
from tobyqa.space import NamedSpace


def to_parameter(name: str, distribution: BaseDistribution) -> Parameter:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(distribution.choices).checked(name)
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    kind: Any = Int if isinstance(distribution, IntDistribution) else Float
    low, high = distribution.low, distribution.high
    return kind(low, high, distribution.log, step=distribution.step).checked(name)


def start_value(name: str, distribution: BaseDistribution) -> Any:
    """Where an `Optimizer` would start."""
    return NamedSpace({name: to_parameter(name, distribution)}).start[name]


def value_at(name: str, distribution: BaseDistribution, position: float) -> Any:
    return decode_at(to_parameter(name, distribution), position)


def decode_at(parameter: Parameter, position: float) -> Any:
    """The value at a position from 0 to 1 along the parameter's own scale."""
    return parameter.decode(parameter.spread(np.array(position)).tolist())
