"""The order of a column of dates. What could be read in two ways is refused, never guessed."""

import warnings

import pandas as pd

from optverify.tasks.streams.cells import fault
from optverify.tasks.streams.settings import DateOrder

THREE_NUMBERS = r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b"
MONTHS = "january february march april may june july august september october november december"
MONTH = "|".join(["sept", *(f"{month}|{month[:3]}" for month in MONTHS.split())])
YEAR_FIRST = r"^\d{4}[./-](?:\d\d?\b|\d\d?[./-]|q\d)|^\d{8}t"
DATE = rf"{THREE_NUMBERS.replace('(', '(?:')}|{YEAR_FIRST}|\b(?:{MONTH})[ .,/-]+\d"
AS_ISO: dict[DateOrder, str] = {"dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2", "ymd": r"\1-\2-\3"}


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind in "iufM":
        return bool(column.dtype.kind == "M")
    return column.count() > 0 and bool(column.dropna().str.contains(DATE).mean() > 0.5)


def date_ranks(column: pd.Series, order: DateOrder | None) -> pd.Series:
    if column.dtype.kind == "M":
        return column.rank(method="dense")
    texts = column.drop_duplicates()
    orders = [order] if order else _possible_orders(texts)
    readings = {each: _read(texts, each) for each in orders}
    whole = {each: dates.rank() for each, dates in readings.items() if dates.notna().all()}
    if not whole:
        best = max(readings.values(), key=pd.Series.count)
        raise fault(column, best.isna(), "which is not a date like the others")
    ranks, *others = whole.values()
    if any(not ranks.equals(other) for other in others):
        choices = " or ".join(f"`date_order: {each}`" for each in whole)
        raise fault(column, texts.str.match(THREE_NUMBERS), f"which is ambiguous; set {choices}")
    return column.map(pd.Series(ranks.to_numpy(), texts))


def _possible_orders(texts: pd.Series) -> list[DateOrder]:
    if not texts.str.match(THREE_NUMBERS).any():
        return ["ymd"]
    if texts.str.match(r"\d\d[./-] ?\d\d?[./-] ?\d\d\b").all():
        return ["dmy", "mdy", "ymd"]
    return ["dmy", "mdy"]


def _read(texts: pd.Series, order: DateOrder) -> pd.Series:
    """NaT for what is no date."""
    iso = texts.str.replace(THREE_NUMBERS, AS_ISO[order], regex=True)
    short = texts.str.match(THREE_NUMBERS) & iso.str.match(r"\d\d-")
    iso = iso.mask(short, iso.str[:2].lt("69").map({True: "20", False: "19"}) + iso).str.upper()
    dates = pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True)
    # The lenient reader would swap a month above 12 with the day, and fill in a missing year.
    rest = dates.isna() & texts.str.contains(DATE) & ~iso.str.match(r"\d{4}\D(1[3-9]|[2-9]\d)")
    with warnings.catch_warnings(action="ignore"):  # of names of time zones
        lenient = pd.to_datetime(iso[rest], format="mixed", errors="coerce", utc=True)
    return dates.fillna(lenient[lenient.dt.year > 1]) if rest.any() else dates
