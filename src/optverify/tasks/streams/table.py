"""A table in the order of time, as arrays."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from optverify.errors import InputError
from optverify.storage.files import replacing
from tobyqa.arrays import Array


@dataclass(frozen=True)
class Table:
    """Categories and classes are numbered as they first appear, so later rows change no number."""

    numbers: Array  # row, column; NaN for a gap
    categories: NDArray[np.int64]  # row, column
    target: NDArray[np.float64 | np.int64]  # whole numbers if it is a class
    earlier: NDArray[np.int64]  # for each row, how many have an earlier time

    @property
    def has_classes(self) -> bool:
        return self.target.dtype.kind == "i"


def save_table(table: Table, path: Path) -> None:
    with replacing(path) as scratch:
        np.savez(scratch, **vars(table))


@lru_cache(maxsize=8)  # a job runs many searches on each
def load_table(path: Path) -> Table:
    try:
        with path.open("rb") as file:
            return Table(**np.load(file))
    except (MemoryError, OSError):
        raise
    except Exception as error:  # zipfile and NumPy meet damage with a dozen kinds of error
        path.unlink(missing_ok=True)
        raise InputError(
            f"{path} was damaged and has been removed. Run the same command again to remake it."
        ) from error
