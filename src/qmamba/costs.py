"""From whatever an objective returns to costs. Every failed evaluation becomes +∞ here."""

from collections.abc import Iterator
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray


def as_costs(returned: Any, count: int, name: str) -> NDArray[np.float64]:
    """A new array of `count` costs. NaN, ±∞ and masked values are failures."""
    if isinstance(returned, list | tuple | Iterator):
        # One at a time, since NumPy drops the masks of a list's items.
        costs = np.array([v if isinstance(v, float) else _number(v, name) for v in returned])
    else:
        costs = _unmasked(returned, name)
    if costs.shape != (count,):
        raise ValueError(
            f"{name} must return one cost for each of {count} points, "
            f"but returned the shape {costs.shape}"
        )
    costs[~np.isfinite(costs)] = inf
    return costs


def _unmasked(returned: Any, name: str) -> NDArray[np.float64]:
    values = np.asarray(returned.detach() if hasattr(returned, "detach") else returned)
    if values.dtype == object:
        costs = np.reshape([_number(value, name) for value in values.flat], values.shape)
    elif values.dtype.kind in "fiub":
        costs = values.astype(np.float64)
    else:
        raise ValueError(f"{name} must return real numbers, not {returned!r:.80}")
    if isinstance(returned, np.ma.MaskedArray):
        costs[np.ma.getmaskarray(returned)] = inf
    return costs


def _number(value: Any, name: str) -> float:
    if np.ma.is_masked(value):
        return inf
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} must return one number for a point, not {value!r:.80}") from error
