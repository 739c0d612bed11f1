"""Optuna's distributions as our parameters."""

from functools import lru_cache
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from tobyqa.parameters import MOST_COORDINATES, Choice, Float, Int, Parameter
from tobyqa.space import NamedSpace

# A position from 0 to 1 along a range, which still means something if the objective then asks for
# another range. A real number's own value follows it, since a repeat must not be rounded.
Place = list[float]
MIDDLE: Place = [0.5]


def to_parameter(name: str, distribution: BaseDistribution) -> Parameter:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(distribution.choices).checked(name)
    return _to_range(name, distribution)


@lru_cache(maxsize=2 * MOST_COORDINATES)
def _to_range(name: str, distribution: BaseDistribution) -> Parameter:
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    kind: Any = Int if isinstance(distribution, IntDistribution) else Float
    low, high = distribution.low, distribution.high
    return kind(low, high, distribution.log, step=distribution.step).checked(name)


def start_value(name: str, distribution: BaseDistribution) -> Any:
    """Where an `Optimizer` would start."""
    return NamedSpace({name: to_parameter(name, distribution)}).start[name]


def place_of(parameter: Parameter, value: Any) -> Place:
    is_real = parameter.count is None
    return [parameter.to_unit(value), *[value] * is_real]


def value_at(parameter: Parameter, place: Place) -> Any:
    position, *exact = place
    if (
        exact
        and parameter.count is None
        and parameter.holds(exact[0])
        and place_of(parameter, exact[0]) == place
    ):
        return exact[0]
    return parameter.decode(parameter.spread(np.array(position)).tolist())
