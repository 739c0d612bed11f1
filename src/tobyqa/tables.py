"""Earlier results from a table, as pandas, `csv.DictReader` or `Summary.table` give it."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from tobyqa.options import is_missing
from tobyqa.parameters import Listed
from tobyqa.space import Params, Space
from tobyqa.trial import Result, as_result

PREFIXES = ("params.", "params_", "")  # as in our own table, and in Optuna's


def read_table(
    rows: Any,
    space: Space,
    assume: Params,
    value: str,
    time: str | None,
    constraints: Sequence[str],
    control: str | None,
) -> list[tuple[Params, Result]]:
    """Other columns are ignored. An empty value is a failure, and an empty constraint unknown."""
    rows = rows.to_dict("records") if hasattr(rows, "columns") else rows
    constraints = [constraints] if isinstance(constraints, str) else constraints
    results = []
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, Mapping):
            raise TypeError(f"a table is a DataFrame or a list of dicts, but a row is {row!r:.80}")
        cells = {str(name).strip("\ufeff \t"): cell for name, cell in row.items()}
        if all(map(_is_empty, cells.values())):
            continue
        try:
            if absent := [c for c in (value, time, control, *constraints) if c and c not in cells]:
                raise ValueError(f"there is no column {absent} among {list(cells)}")
            limits = {name: _number(name, cells[name]) for name in constraints}
            told = _number(value, cells[value]), time and _time(cells[time]), limits
            result = as_result(*told, control and _number(control, cells[control]))
            results.append((space.accept(_params(cells, space), assume), result))
        except (TypeError, ValueError) as error:
            raise ValueError(f"in row {number} of the table, {error}") from None
    return results


def _params(cells: dict[str, Any], space: Space) -> Params:
    kinds, params = getattr(space, "parameters", {}), {}
    for name in kinds or space.describe():
        if columns := [prefix + name for prefix in PREFIXES if prefix + name in cells]:
            cell, kind = cells[columns[0]], kinds.get(name)
            if not isinstance(kind, Listed):
                cell = _number(name, cell)
            elif isinstance(cell, str) and not kind.holds(kind.accept(name, cell)):
                cell = cell.strip() or None
            params[name] = cell
    return params


def _is_empty(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_missing(cell)


def _number(name: str, cell: Any) -> Any:
    try:
        return math.nan if _is_empty(cell) else float(cell) if isinstance(cell, str) else cell
    except ValueError:
        raise ValueError(f"{name!r} is {cell!r}, which is not a number") from None


def _time(cell: Any) -> Any:
    if _is_empty(cell):
        raise ValueError("the time is empty")
    return parse_time(cell) if isinstance(cell, str) else cell


def parse_time(text: str) -> float | datetime:
    try:
        return float(text)
    except ValueError:
        pass
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise ValueError(f"the time {text!r} is no number, nor like 2025-03-01T12:00") from None
