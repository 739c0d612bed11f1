"""The kinds of parameter."""

from tobyqa.parameters.base import MOST_COORDINATES, Parameter
from tobyqa.parameters.listed import SCALARS, Choice, Listed, Ordered
from tobyqa.parameters.ranges import LARGEST_INT, Float, Int

__all__ = [
    "KINDS",
    "LARGEST_INT",
    "MOST_COORDINATES",
    "SCALARS",
    "Choice",
    "Float",
    "Int",
    "Listed",
    "Ordered",
    "Parameter",
]

KINDS: dict[str, type[Parameter]] = {k.__name__.lower(): k for k in (Float, Int, Choice, Ordered)}
