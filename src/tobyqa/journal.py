"""The journal: an append-only file of JSON Lines that survives a kill at any moment."""

import fcntl
import json
import os
from datetime import datetime
from pathlib import Path
from typing import Any

from tobyqa.errors import JournalError
from tobyqa.events import RESTART, Event
from tobyqa.space import Space

FORMAT, VERSION = "tobyqa-journal", 1


class Journal:
    """Opening reads it and changes nothing. A line counts once it is whole."""

    def __init__(self, path: str | os.PathLike[str], space: Space, maximize: bool) -> None:
        self.path = Path(path).expanduser().absolute()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._header = {"format": FORMAT, "version": VERSION, "maximize": maximize}
        self._header["space"] = space.describe()
        self._file = self.path.open("a+b", buffering=0)
        self._space = space
        try:
            self._lock()
            self._file.seek(0)
            content = self._file.readall()
            self._size = len(content)  # as we last saw it
            self._end = self._whole_length(content)
            self._needs_newline = content[self._end - 1 : self._end] not in (b"", b"\n")
            self.events = self._parse(content[: self._end].splitlines())
        except BaseException:
            self.close()
            raise

    def append(self, *events: Event) -> None:
        """On disk when this returns. If it raises, as on a full disk, nothing was added."""
        self._claim()
        records = events if self._end else (self._header, *events)
        data = b"\n" * self._needs_newline + b"".join(map(_line, records))
        try:
            self._file.truncate(self._end)  # drops a torn last line
            rest = memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
            os.fsync(self._file.fileno())
        except BaseException:
            self._size = self._file.truncate(self._end)
            raise
        self._end = self._size = self._end + len(data)
        self._needs_newline = False

    def close(self) -> None:
        self._file.close()

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self.close()

    def _claim(self) -> None:
        """Make sure that we are the one writer."""
        if self._file.closed:
            raise JournalError(f"the journal {self.path} has been closed")
        self._lock()  # again, since closing any handle on the file frees this process's lock
        status = os.fstat(self._file.fileno())
        if status.st_size != self._size or not status.st_nlink:
            raise JournalError(
                f"another writer has changed, replaced or deleted {self.path} since this "
                "optimizer opened it; open it again to go on"
            )

    def _lock(self) -> None:
        # A POSIX lock belongs to the process: it dies with it, workers do not inherit it, and a
        # notebook cell can be run again. Within one process, `_claim` stops the stale writer.
        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise JournalError(
                f"another process is writing {self.path}; a journal takes one writer. "
                "To look at a running study, open a copy of the file"
            ) from None

    def _whole_length(self, content: bytes) -> int:
        end = content.rfind(b"\n") + 1
        try:
            json.loads(content[end:])
        except ValueError:
            # Only our own first line may be torn. Any other file is someone's data.
            opening = _line({"format": FORMAT})[:-2]
            if end or opening.startswith(content[: len(opening)]):
                return end
        return len(content)

    def _parse(self, lines: list[bytes]) -> list[Event]:
        if lines:
            self._check_header(lines[0])
        events: list[Event] = []
        pending: set[int] = set()
        count = 0
        for row, line in enumerate(lines[1:], start=2):
            try:
                if line.strip():
                    events.append(json.loads(line))
                    count += self._check_event(events[-1], count, pending)
            except (ValueError, TypeError, LookupError) as error:
                raise JournalError(
                    f"line {row} of {self.path} is damaged ({error!r}). The file is untouched; "
                    "mend that line, or keep only the lines above it"
                ) from error
        return events

    def _check_event(self, event: Event, count: int, pending: set[int]) -> bool:
        """Returns whether it brings a new trial."""
        if event == RESTART:
            return False
        opens, closes = {"ask": (True, False), "tell": (False, True), "add": (True, True)}[
            event["event"]
        ]
        if opens:
            if event["number"] != count or not isinstance(event["kind"], str):
                raise ValueError(f"expected trial {count} and its kind")
            self._space.load(event["params"])
            pending.add(count)
        if closes:
            pending.remove(event["number"])
            float(event["value"])
            time = event["time"]
            datetime.fromisoformat(time) if isinstance(time, str) else float(time or 0)
        return opens

    def _check_header(self, line: bytes) -> None:
        try:
            header = json.loads(line)
        except ValueError:
            header = None
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise JournalError(f"{self.path} is not a tobyqa journal; it is left as it is")
        if header.get("version") != VERSION:
            raise JournalError(
                f"{self.path} is a journal of version {header.get('version')}; "
                f"this release reads version {VERSION}"
            )
        if header.get("maximize") != self._header["maximize"]:
            raise JournalError(f"{self.path} was written with maximize={header.get('maximize')}")
        stored, ours = header.get("space", {}), self._space.describe()
        for name in stored | ours:
            if stored.get(name) != ours.get(name):
                raise JournalError(
                    f"{self.path} is for another search space: {name!r} is "
                    f"{stored.get(name, 'absent')} there and {ours.get(name, 'absent')} here. "
                    "Use a new journal; `add` brings old results into it"
                )


def _line(record: dict[str, Any]) -> bytes:
    return json.dumps(record, allow_nan=False).encode() + b"\n"
