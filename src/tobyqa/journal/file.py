"""An append-only file of JSON Lines that survives a kill at any moment."""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import FileIO
from pathlib import Path
from typing import Any

from tobyqa.errors import JournalError

COMPARED = 4096  # bytes at the end of what we have read, which show that it is still the same file
CHUNK = 1 << 20


@dataclass
class Prefix:
    """What we keep of the lines that have been read."""

    size: int = 0
    tail: bytes = b""
    hash: Any = field(default_factory=hashlib.sha256)

    def extend(self, data: bytes) -> None:
        self.size += len(data)
        self.tail = (self.tail + data[-COMPARED:])[-COMPARED:]
        self.hash.update(data)


def read_prefix(path: Path, size: int) -> Prefix:
    prefix = Prefix()
    with path.open("rb") as file:
        while data := file.read(min(size - prefix.size, CHUNK)):
            prefix.extend(data)
    return prefix


class LineFile:
    """A line counts once it is whole. `opening` is how the first line must begin."""

    def __init__(self, path: Path, opening: bytes) -> None:
        self.path, self._opening = path, opening
        self.read = Prefix()
        self._file: FileIO | None = None

    @contextmanager
    def locked(self, writing: bool) -> Iterator[None]:
        # Opened anew each time, so that threads and forked workers exclude each other too.
        try:
            file = self.path.open("r+b" if writing else "rb", buffering=0)
        except FileNotFoundError:
            raise JournalError(f"there is no journal at {self.path}") from None
        with file:
            fcntl.flock(file, fcntl.LOCK_EX if writing else fcntl.LOCK_SH)
            self._file = file
            try:
                yield
            finally:
                self._file = None
                fcntl.flock(file, fcntl.LOCK_UN)  # a child forked meanwhile would keep the lock

    def unread(self) -> bytes:
        """The whole lines that are not yet part of `read`."""
        assert self._file is not None
        known = self.read.tail
        self._file.seek(self.read.size - len(known))
        data = self._file.readall()
        if not data.startswith(known):
            raise self._replaced()
        data = data[len(known) :]
        end = data.rfind(b"\n") + 1
        try:
            json.loads(data[end:])
        except ValueError:
            # Only our own first line may be torn. Any other file is someone's data.
            if end or known or self._opening.startswith(data[: len(self._opening)]):
                return data[:end]
        return data

    def reread(self) -> bytes:
        """The lines of `read`. They are never changed, so this needs no lock."""
        data = self.path.read_bytes()[: self.read.size]
        if hashlib.sha256(data).digest() != self.read.hash.digest():
            raise self._replaced()
        return data

    def append(self, records: Sequence[dict[str, Any]]) -> None:
        """On disk when this returns. If it raises, as on a full disk, nothing was added.

        The caller has read every line under this same lock.
        """
        assert self._file is not None
        end = self.read.size
        lines = [json.dumps(record, allow_nan=False).encode() + b"\n" for record in records]
        rest = memoryview(b"\n" * (self.read.tail[-1:] not in (b"", b"\n")) + b"".join(lines))
        try:
            self._file.truncate(end)  # drops a torn last line
            self._file.seek(end)
            while rest:
                rest = rest[self._file.write(rest) :]
            os.fsync(self._file.fileno())
        except BaseException:
            self._file.truncate(end)
            raise

    def _replaced(self) -> JournalError:
        return JournalError(f"{self.path} has been edited or replaced; open it again to go on")
