"""Numbers as people write them. What could be read in two ways is refused, never guessed."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow

from optverify.tasks.streams.cells import fault
from optverify.tasks.streams.settings import Decimal

MARKS: dict[Decimal, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
REWRITES = (
    ("[−–]", "-"),
    (r"[$€£¥]\s*|\s*[$€£¥%]", ""),
    (r"(\d)[ '’](\d{3})", r"\1_\2"),
    (r"(_\d{3})[ '’](\d{3})", r"\1_\2"),
    (r"(\d)_", r"\1"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
)


def numeric_columns(frame: pd.DataFrame, decimal: Decimal | None, separator: str) -> pd.DataFrame:
    """Those in which most cells are numbers, as floats. Infinity counts as a gap."""
    numbers, readings = {}, {}
    for name, column in frame.items():
        if column.dtype.kind in "iuf":
            numbers[name] = column.astype(float)
        elif column.dtype.kind != "M":
            reading = _readings(column.dropna())
            if reading.notna().any(axis=1).mean() > 0.5:
                readings[name] = reading[[decimal]] if decimal else reading
    whole = {name: _whole_readings(frame[name], reading) for name, reading in readings.items()}
    shown = {marks[0] for marks in whole.values() if len(marks) == 1}
    for name, marks in whole.items():
        reading = readings[name]
        if len(marks) == 2 and (differ := reading.point != reading.comma).any():
            if len(shown) == 1:
                marks = list(shown)
            elif separator != "," or frame[name].str.contains(",").any():
                advice = "which is ambiguous; set `decimal: point` or `decimal: comma`"
                raise fault(frame[name], differ, advice)
        numbers[name] = reading[marks[0]]
    return pd.DataFrame(numbers, frame.index).replace([np.inf, -np.inf], np.nan)


def _whole_readings(column: pd.Series, reading: pd.DataFrame) -> list[str]:
    """The decimal marks with which every cell is a number."""
    if marks := [mark for mark in reading if reading[mark].notna().all()]:
        return marks
    raise fault(
        column,
        reading[reading.count().idxmax()].isna(),
        "which is not a number like the others. Mend it, or list the column in `categories` or "
        "`ignore`",
    )


def _readings(texts: pd.Series) -> pd.DataFrame:
    """Each cell's value with either decimal mark; NaN where it has none."""
    if texts.head(1000).str.contains(r"\.(?:\d\d?|\d{4,})$").any():  # no thousands point, then
        with suppress(ValueError):  # the usual column, read ten times as fast
            return pd.DataFrame({"point": _floats(texts), "comma": np.nan}, texts.index)
    scale = np.where(texts.str.endswith("%"), 100, 1)
    if texts.str.contains(r"[^\d.,e+-]|-$").any():
        for pattern, replacement in REWRITES:
            texts = texts.str.replace(pattern, replacement, regex=True)
    values = {}
    for mark, (point, group) in MARKS.items():
        whole = rf"([0-9]+|[1-9][0-9]{{0,2}}(\{group}[0-9]{{3}})+)"
        number = rf"({whole}(\{point}[0-9]*)?|\{point}[0-9]+)(e[+-]?[0-9]+)?"
        valid = texts.where(texts.str.fullmatch(rf"[+-]?({number}|inf|infinity)"), "nan")
        plain = valid.str.replace(group, "").str.replace(point, ".").str.lstrip("+")
        values[mark] = _floats(plain) / scale
    return pd.DataFrame(values, texts.index)


def _floats(texts: pd.Series) -> np.ndarray:
    return np.asarray(pyarrow.array(texts).cast(pyarrow.float64()))
