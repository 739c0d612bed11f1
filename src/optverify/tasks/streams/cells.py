"""A CSV or Parquet file as a frame of cells, indexed by the row numbers that its owner sees."""

import bz2
import csv
import gzip
import io
import lzma
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from charset_normalizer import from_bytes
from pyarrow import ArrowException, parquet

from optverify.config.messages import did_you_mean
from optverify.errors import InputError
from optverify.tasks.streams.settings import MOST_BYTES, TOO_LARGE

MOST_CELLS, MOST_COLUMNS = 50_000_000, 1000
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
TEXT = "string[pyarrow]"
SEPARATORS = ",;\t|"
HEADER_LINES = 100  # in which the header is looked for
GAPS = {
    *("", "-", "--", "?", ".", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "<na>"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
}


def plain(text: str) -> str:
    """Without the differences that a reader would not see, or not mind."""
    return unicodedata.normalize("NFKC", text).strip().lower()


def unpacked(path: Path) -> bytes:
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            content: bytes = file.read(MOST_BYTES + 1)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}") from error
    if len(content) > MOST_BYTES:
        raise InputError(TOO_LARGE)
    return content


def read_cells(path: Path, target: str) -> tuple[pd.DataFrame, str]:
    """The cells, of which text is `plain` and gaps are missing, and the file's separator."""
    content = unpacked(path)
    frame, separator = (_parquet(content), ",") if content[:4] == b"PAR1" else _csv(content, target)
    frame.columns = [plain(str(name)) for name in frame.columns]
    frame = frame.loc[:, [name != "" and not name.startswith("unnamed: ") for name in frame]]
    if repeated := [name for name, count in Counter(frame.columns).items() if count > 1]:
        raise InputError(f"has more than one column named {repeated[0]!r}")
    for name, column in frame.items():
        if column.dtype.kind not in "iufM":
            frame[name] = _plain_cells(column.astype(TEXT))
    return frame, separator


def column_named(name: str, columns: Sequence[str]) -> str:
    if plain(name) not in columns:
        hint = did_you_mean(plain(name), columns) or f"; it has {', '.join(columns):.300}"
        raise InputError(f"has no column {name!r}{hint}")
    return plain(name)


def fault(column: pd.Series, wrong: pd.Series, problem: str) -> InputError:
    """Names the first wrong cell."""
    row = wrong.idxmax()
    shown = "a gap" if pd.isna(column[row]) else repr(str(column[row])[:60])
    return InputError(f"has {shown} in row {row} of the column {column.name!r}, {problem}")


def _plain_cells(texts: pd.Series) -> pd.Series:
    foreign = texts[texts.str.contains("[^ -~]", na=False)]  # only these need Python's tables
    if len(foreign):
        texts = texts.mask(texts.index.isin(foreign.index), foreign.map(cache(plain)).astype(TEXT))
    texts = texts.str.strip().str.lower()
    return texts.mask(texts.isin(GAPS))


def _parquet(content: bytes) -> pd.DataFrame:
    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        _check_size(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    except (ArrowException, OSError) as error:
        raise InputError(f"is not a readable Parquet file: {error}") from error
    # pandas keeps the time in the index as often as in a column.
    frame = frame.reset_index(drop=not any(frame.index.names) and frame.index.dtype.kind != "M")
    return frame.set_axis(range(1, len(frame) + 1))


def _csv(content: bytes, target: str) -> tuple[pd.DataFrame, str]:
    decoded = from_bytes(content, cp_isolation=ENCODINGS, threshold=10).best()
    if decoded is None or content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError("is neither text nor Parquet; save it as CSV in UTF-8")
    text = io.StringIO(str(decoded).replace("\0", ""), newline=None)
    above, separator, names = _header(list(islice(text, HEADER_LINES)), target)
    _check_size(max(content.count(b"\n"), content.count(b"\r")), len(names))
    text.seek(0)
    for _ in range(above):  # not `skiprows`, which a quote in a title would lead astray
        text.readline()
    try:
        frame = pd.read_csv(
            io.StringIO("\n" * above + text.read()),
            sep=separator,
            names=range(len(names) + 1),
            skiprows=above,
            dtype=TEXT,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"is not a regular table: {str(error).strip()}") from error
    frame = frame.set_axis(range(above + 1, above + 1 + len(frame))).iloc[1:]
    if (beyond := frame.pop(len(names)).fillna("").str.strip() != "").any():
        raise InputError(f"has more cells in row {beyond.idxmax()} than in its header")
    return frame.set_axis(names, axis=1), separator


def _header(lines: list[str], target: str) -> tuple[int, str, list[str]]:
    """The fullest line that names the target, which also shows what separates the cells."""
    splits = [
        (
            number,
            separator,
            next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)),
        )
        for number, line in enumerate(lines)
        for separator in SEPARATORS
        if line.strip()
    ]
    if not splits:
        raise InputError("is empty")
    naming = [split for split in splits if plain(target) in map(plain, split[2])]
    header = max(naming or splits, key=lambda split: sum(map(bool, split[2])))
    column_named(target, [plain(name) for name in header[2]])
    return header


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS or columns > MOST_COLUMNS:
        raise InputError(
            f"has {rows:,} rows of {columns:,} columns; the limits are {MOST_CELLS:,} cells and "
            f"{MOST_COLUMNS:,} columns"
        )
