"""Work in progress on disk, so that a stage that was killed goes on where it stopped."""

import hashlib
import io
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from qmamba.files import write_atomically

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class Snapshot:
    """A file named after all that the work depends on, so no other work can resume from it.

    With no folder, it keeps nothing.
    """

    def __init__(self, folder: Path | None, *inputs: object) -> None:
        self._path = None if folder is None else folder / f"{digest(_code(), *inputs)}.snapshot"

    def read(self) -> dict[str, Any] | None:
        """None if the work must start anew: there is no file, or it is damaged."""
        if self._path is None:
            return None
        try:
            content = self._path.read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        return torch.load(io.BytesIO(payload), map_location="cpu", weights_only=True)

    def write(self, state: dict[str, Any]) -> None:
        if self._path is None:
            return
        torch.save(state, buffer := io.BytesIO())
        payload = buffer.getvalue()
        try:
            write_atomically(self._path, hashlib.sha256(payload).digest() + payload)
        except OSError as error:  # the work itself is sound, and would be lost by stopping
            warnings.warn(
                f"training cannot resume after a kill: {self._path.parent}: {error.strerror}",
                stacklevel=1,
            )


def digest(*parts: object) -> str:
    """Of arrays by their content, and of all else by its repr."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            total.update(np.ascontiguousarray(part).data)
            part = part.dtype.str, part.shape
        total.update(repr(part).encode() + b"\0")
    return total.hexdigest()[:24]


@cache
def _code() -> str:
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return digest(np.__version__, torch.__version__, *sources)
