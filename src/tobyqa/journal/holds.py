"""Which pending trials have a living worker.

A worker locks one byte of a side file for each trial that it has. A POSIX lock dies with its
process, however that ends, and children do not inherit it. But a process cannot see its own
locks, and loses them all if it closes any handle on the file, so it keeps one handle and a table.
"""

import fcntl
import os
import threading
import weakref
from collections.abc import Container, Iterator
from contextlib import contextmanager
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
        owners = _owners(self._path).copy().items()
        self._left = {n: owner for n, owner in owners if owner.thread is self._owner.thread}
        weakref.finalize(self, _release_all, self._path, self._owner)

    def is_free(self, number: int) -> bool:
        with _Process.guard:
            if owner := _owners(self._path).get(number):
                return owner is self._left.get(number)
            try:
                with _opened(self._path, create=False) as handle:
                    fcntl.lockf(handle.descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, number)
                    fcntl.lockf(handle.descriptor, fcntl.LOCK_UN, 1, number)
            except FileNotFoundError:
                return True
            except (BlockingIOError, PermissionError):
                return False
            return True

    def take(self, number: int) -> None:
        with _opened(self._path, create=True) as handle:
            fcntl.lockf(handle.descriptor, fcntl.LOCK_EX, 1, number)
            handle.owners[number] = self._owner

    def release(self, number: int) -> None:
        with _Process.guard:
            if _owners(self._path).get(number) in (
                self._owner,
                self._left.get(number, self._owner),
            ):
                _unlock(self._path, number)

    def keep(self, pending: Container[int]) -> None:
        """Let go of all others, such as those that another process has told."""
        _release_all(self._path, self._owner, pending)


def _owners(path: Path) -> dict[int, _Owner]:
    handle = _Process.handles.get(path)
    return handle.owners if handle else {}


def _release_all(path: Path, owner: _Owner, but: Container[int] = ()) -> None:
    with _Process.guard:
        for number, holder in _owners(path).copy().items():
            if holder is owner and number not in but:
                _unlock(path, number)


def _unlock(path: Path, number: int) -> None:
    with _opened(path, create=False) as handle:
        handle.owners.pop(number, None)
        fcntl.lockf(handle.descriptor, fcntl.LOCK_UN, 1, number)


@contextmanager
def _opened(path: Path, create: bool) -> Iterator[_Handle]:
    with _Process.guard:
        handle = _Process.handles.get(path)
        handle = handle or _Handle(os.open(path, os.O_RDWR | os.O_CREAT * create, 0o666))
        _Process.handles[path] = handle
        handle.users += 1  # the garbage collector may come through here again meanwhile
        try:
            yield handle
        finally:
            handle.users -= 1
            if not (handle.users or handle.owners):
                os.close(_Process.handles.pop(path).descriptor)
