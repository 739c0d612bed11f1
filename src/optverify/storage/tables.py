"""Writing result tables, and copying them into a record, without ever leaving half a file."""

import gzip
import shutil
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from optverify.storage.files import replacing


def write_csv(table: pd.DataFrame, path: Path, float_format: str | None = None) -> None:
    """With every digit by default, since a solve at τ = 1e-7 is decided far down."""
    text = table.to_csv(index=False, lineterminator="\n", float_format=float_format).encode()
    with replacing(path) as scratch:
        scratch.write_bytes(gzip.compress(text, mtime=0) if path.suffix == ".gz" else text)


def copy_to_record(names: Iterable[str], folder: Path, destination: Path) -> None:
    for name in (*names, "provenance.json"):
        with replacing(destination / name) as scratch:
            shutil.copyfile(folder / name, scratch)
