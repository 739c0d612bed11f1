"""Checks of user input, with errors that name the argument."""

import math
import operator
from typing import Any

import numpy as np


def real_number(name: str, value: Any) -> float:
    """A float from anything that holds one number, such as a NumPy scalar or a tensor."""
    if isinstance(value, float):
        return float(value)
    try:
        number = value.item() if hasattr(value, "item") else value
        if isinstance(number, str | bytes):
            raise TypeError("it is text")
        return math.nan if np.ma.is_masked(value) else float(number)  # its `item` is 0
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"{name} must be one real number, not {value!r:.80}") from error


def finite_number(name: str, value: Any) -> float:
    number = real_number(name, value)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {number}")
    return number


def positive_number(name: str, value: Any) -> float:
    number = finite_number(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be positive, not {number}")
    return number


def whole_number(name: str, value: Any, least: float = -math.inf) -> int:
    """A native int. A float such as 1e3 passes if it is whole."""
    try:
        number = operator.index(value)
    except TypeError:
        if not finite_number(name, value).is_integer():
            raise ValueError(f"{name} must be a whole number, not {value!r}") from None
        number = int(value)
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number


def rounding_slack(bound: Any, span: Any) -> Any:
    """How far past a bound rounding can put a value, in single precision too.

    It stays far below the `span` of the range, unless that is 0.
    """
    size = np.abs(bound)
    single = np.minimum(2e-7 * size, np.where(span > 0, 1e-3 * span, np.inf))
    return np.maximum(single, 1e-15 * size) + 1e-9 * span
