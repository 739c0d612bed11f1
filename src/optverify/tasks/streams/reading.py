"""From a user's file to a Table."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from optverify.errors import InputError
from optverify.tasks.streams.cells import column_named, fault, read_cells
from optverify.tasks.streams.dates import date_ranks, holds_dates
from optverify.tasks.streams.numbers import numeric_columns
from optverify.tasks.streams.settings import Reading
from optverify.tasks.streams.table import Table

MOST_CLASSES = 100
TOTALS = ["total", "totals", "grand total", "total:", "sum"]

log = logging.getLogger(__name__)


def read_table(path: Path, reading: Reading) -> Table:
    try:
        return _read(path, reading)
    except InputError as error:
        raise InputError(f"{path} {error}") from error


def _read(path: Path, reading: Reading) -> Table:
    assert reading.target is not None
    cells, separator = read_cells(path, reading.target)
    names = list(cells.columns)
    target = column_named(reading.target, names)
    time = column_named(reading.time, names) if reading.time else None
    labels = [column_named(name, names) for name in reading.categories]
    ignored = {column_named(name, names) for name in reading.ignore} - {target, time}
    cells = cells[cells[target].notna()].drop(columns=list(ignored))
    if cells.empty:
        raise InputError(f"has no row with a value in the column {target!r}")
    _refuse_totals(cells)

    numbers = numeric_columns(
        cells.drop(columns=labels, errors="ignore"), reading.decimal, separator
    )
    if target in numbers:
        numbers = numbers[numbers[target].notna()]
        cells = cells.loc[numbers.index]
    rest = [name for name in cells if name not in numbers]
    dated = [name for name in rest if name not in labels and holds_dates(cells[name])]
    if time is None and len(dated) > 1:
        raise InputError(f"has dates in {' and '.join(dated)}; say which is the `time`")
    time = (
        time or next(iter(dated), None) or _counter(numbers.drop(columns=target, errors="ignore"))
    )
    if time == target:
        raise InputError(f"cannot have {target!r} as both the target and the time")

    # Sorted by name and by content, so that the order of columns and of tied rows plays no part.
    values = numbers.join(cells[rest]).drop(columns=list({time, *dated} - {None, target}))
    values = values.sort_index(axis=1)
    moments = np.arange(len(cells)) if time is None else _moments(cells[time], numbers, reading)
    order = np.lexsort((pd.util.hash_pandas_object(values, index=False), moments))
    values, moments = values.iloc[order], moments[order]
    wanted = _target(values.pop(target))
    numeric = [name for name in values if name in numbers]
    codes = [pd.factorize(values[name])[0] for name in values if name not in numbers]
    log.info(
        "%s: %d rows in the order of %s; predicting the %s %r from %s",
        *(path.name, len(values), repr(time) if time else "the file"),
        *("class" if wanted.dtype.kind == "i" else "number", target, list(values) or "its past"),
    )
    return Table(
        values[numeric].to_numpy(float),
        np.array(codes, np.int64).reshape(-1, len(values)).T,
        wanted,
        np.searchsorted(moments, moments),
    )


def _refuse_totals(cells: pd.DataFrame) -> None:
    for _, column in cells.select_dtypes("string").items():
        totals = column.isin(TOTALS)
        if totals.iloc[-1] and totals.sum() == 1:
            raise fault(column, totals, "so that row is no observation; remove it")


def _counter(numbers: pd.DataFrame) -> str | None:
    """A column that rises in every row, such as a spreadsheet's serial dates, is a clock too."""
    steps = numbers.diff().iloc[1:]
    rising, falling = (list(steps.columns[each.all()]) for each in (steps > 0, steps < 0))
    if falling and len(steps) > 1 and not rising:
        raise InputError(
            f"may begin with its newest row, since {falling[0]!r} falls throughout; name that "
            "column as the `time`, or `ignore` it"
        )
    return min(rising, default=None)


def _moments(column: pd.Series, numbers: pd.DataFrame, reading: Reading) -> np.ndarray:
    times = numbers.get(column.name, column)
    if times.isna().any():
        raise fault(column, times.isna(), "so the row has no place in time")
    ranks = times if column.name in numbers else date_ranks(column, reading.date_order)
    return np.asarray(ranks, float)


def _target(column: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(column)
    if len(distinct) < 2:
        raise InputError(f"has only one value of {column.name!r}, so there is nothing to learn")
    if column.dtype.kind == "f" and len(distinct) > 2:
        return np.asarray(column, float)
    if len(distinct) > MOST_CLASSES:
        raise InputError(
            f"has {len(distinct):,} different texts in the column {column.name!r}, such as "
            f"{distinct[0]!r:.60}. A target is a number, or one of up to {MOST_CLASSES} classes"
        )
    return np.asarray(codes, np.int64)
