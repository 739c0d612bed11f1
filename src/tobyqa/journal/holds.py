"""Which pending trials have a living worker.

A worker locks one byte of a side file for each trial that it has. A POSIX lock dies with its
process, however that ends, and children do not inherit it. But a process cannot see its own
locks, and loses them all if it closes any handle on the file, so it keeps one handle and a table.
"""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(eq=False)
class _Owner:
    thread: threading.Thread = field(default_factory=threading.current_thread)


@dataclass
class _Handle:
    descriptor: int
    owners: dict[int, _Owner] = field(default_factory=dict)  # by trial
    users: int = 0


class _Process:
    guard = threading.RLock()
    handles: dict[Path, _Handle] = {}  # noqa: RUF012

    @classmethod
    def forget(cls) -> None:
        for handle in cls.handles.values():
            os.close(handle.descriptor)
        cls.guard, cls.handles = threading.RLock(), {}


os.register_at_fork(after_in_child=_Process.forget)


class Holds:
    """One optimizer's trials. Call `is_free` and `take` within a turn of the journal."""

    def __init__(self, journal: Path) -> None:
        self._path, self._owner = journal.with_name(f"{journal.name}.lock"), _Owner()
        # A thread that opens a journal again, as a notebook's cell does, has left its old trials.
        owners = self._owners().items()
        self._left = {n: owner for n, owner in owners if owner.thread is self._owner.thread}

    def is_free(self, number: int) -> bool:
        with _Process.guard:
            if owner := self._owners().get(number):
                return owner is self._left.get(number)
            try:
                with self._handle(create=False) as handle:
                    fcntl.lockf(handle.descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, number)
                    fcntl.lockf(handle.descriptor, fcntl.LOCK_UN, 1, number)
            except FileNotFoundError:
                return True
            except (BlockingIOError, PermissionError):
                return False
            return True

    def take(self, number: int) -> None:
        with self._handle(create=True) as handle:
            fcntl.lockf(handle.descriptor, fcntl.LOCK_EX, 1, number)
            handle.owners[number] = self._owner

    def release(self, number: int) -> None:
        with _Process.guard:
            if self._owners().get(number) in (self._owner, self._left.get(number, self._owner)):
                with self._handle(create=False) as handle:
                    del handle.owners[number]
                    fcntl.lockf(handle.descriptor, fcntl.LOCK_UN, 1, number)

    def close(self) -> None:
        self._left = {}
        for number in list(self._owners()):
            self.release(number)

    def __del__(self) -> None:
        with suppress(TypeError, AttributeError):  # at exit, modules may be gone already
            self.close()

    def _owners(self) -> dict[int, _Owner]:
        with _Process.guard:
            handle = _Process.handles.get(self._path)
            return dict(handle.owners) if handle else {}

    @contextmanager
    def _handle(self, create: bool) -> Iterator[_Handle]:
        with _Process.guard:
            if self._path not in _Process.handles:
                flags = os.O_RDWR | os.O_CREAT * create
                _Process.handles[self._path] = _Handle(os.open(self._path, flags, 0o666))
            handle = _Process.handles[self._path]
            handle.users += 1
            try:
                yield handle
            finally:
                handle.users -= 1
                if not (handle.users or handle.owners):
                    os.close(_Process.handles.pop(self._path).descriptor)
