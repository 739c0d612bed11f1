"""An append-only file of JSON Lines that survives a kill at any moment."""

import fcntl
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any

from tobyqa.errors import JournalError

COMPARED = 4096  # bytes at the end of what we have read, which show that it is still the same file


class LineFile:
    """A line counts once it is whole. `opening` is how the first line must begin."""

    def __init__(self, path: Path, opening: bytes) -> None:
        self.path, self._opening = path, opening
        self.content = bytearray()  # the whole lines that have been read or written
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
        """The whole lines after `content`. They join it when they are passed to `take`."""
        assert self._file is not None
        known = self.content[-COMPARED:]
        self._file.seek(len(self.content) - len(known))
        data = self._file.readall()
        if not data.startswith(known):
            raise JournalError(f"{self.path} has been edited or replaced; open it again to go on")
        data = data[len(known) :]
        end = data.rfind(b"\n") + 1
        try:
            json.loads(data[end:])
        except ValueError:
            # Only our own first line may be torn. Any other file is someone's data.
            if end or self.content or self._opening.startswith(data[: len(self._opening)]):
                return data[:end]
        return data

    def take(self, data: bytes) -> None:
        self.content += data

    def append(self, records: Sequence[dict[str, Any]]) -> None:
        """On disk when this returns. If it raises, as on a full disk, nothing was added.

        The caller has taken every line under this same lock.
        """
        assert self._file is not None
        end = len(self.content)
        lines = [json.dumps(record, allow_nan=False).encode() + b"\n" for record in records]
        rest = memoryview(b"\n" * (self.content[-1:] not in (b"", b"\n")) + b"".join(lines))
        try:
            self._file.truncate(end)  # drops a torn last line
            self._file.seek(end)
            while rest:
                rest = rest[self._file.write(rest) :]
            os.fsync(self._file.fileno())
        except BaseException:
            self._file.truncate(end)
            raise
