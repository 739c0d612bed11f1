"""Result tables: written whole, read back as typed, and refused if a row is missing."""

import gzip
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from optverify.errors import InputError
from optverify.storage.files import replacing

Tables = dict[str, pd.DataFrame]
NAMES = dict.fromkeys(("scenario", "method", "baseline", "measure", "unit"), str)


def write_table(table: pd.DataFrame, path: Path, float_format: str | None = None) -> None:
    """With every digit by default, since a solve at τ = 1e-7 is decided far down."""
    text = table.to_csv(index=False, lineterminator="\n", float_format=float_format).encode()
    with replacing(path) as scratch:
        scratch.write_bytes(gzip.compress(text, mtime=0) if path.suffix == ".gz" else text)


def read_table(path: Path) -> pd.DataFrame:
    """A rival may be called None, NA or 007, so names are text and only a blank is missing."""
    return pd.read_csv(path, dtype=NAMES, keep_default_na=False, na_values=[""])


def require_rows(name: str, keys: pd.DataFrame, expected: Iterable[tuple[Any, ...]]) -> None:
    """A row that is missing or repeated could change a verdict, so a pair is never dropped."""
    found, wanted = Counter(keys.itertuples(index=False, name=None)), Counter(expected)
    if odd := (wanted - found) or (found - wanted):
        raise InputError(
            f"{name} must hold each of its config's {wanted.total()} rows once, but has "
            f"{found.total()} complete ones; see {', '.join(keys)} = {next(iter(odd))}"
        )
