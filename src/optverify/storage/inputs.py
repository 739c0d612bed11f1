"""The files that a user's code reads while it runs: data, and modules that it loads by name.

No reading of the source can tell these from the files that it writes, so a job notes each one as
it is opened, with its content at that first sight. The fingerprint holds those that differ now. A
newly noted file therefore outdates nothing, an edit does, and undoing the edit brings back the
old results.
"""

import inspect
import json
import os
import site
import sys
import tempfile
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, NamedTuple

from optverify.storage.fingerprint import (
    OUR_PACKAGES,
    SOURCE_ROOT,
    digest,
    file_hash,
    users_sources,
)
from optverify.storage.syntax import read_source

OUTPUT = "output"  # in place of a content: the code that read this file then wrote to it
SCRIPTS = {".py", ".sh", ".R", ".jl", ".js"}
LIBRARIES = (
    *(f"{folder}/" for folder in (*site.getsitepackages(), site.getusersitepackages())),
    *(f"{SOURCE_ROOT / package}/" for package in OUR_PACKAGES),
    f"{Path(os.__file__).parent}/",
)
SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/")


class Note(NamedTuple):
    reader: str  # the user's source file
    path: str
    content: str
    state: list[int]  # size and times, so that a large file is hashed only when they change


def fingerprint(cache_folder: Path, module: str) -> str:
    """Changes with the files that this module of a user's has been seen to read."""
    sources = users_sources(module)
    own = {str(path) for path in sources}
    notes = _notes(cache_folder / "inputs")
    reached = set(own)
    if any(source.loads_by_name for source in sources.values()):  # another may have loaded it first
        reached |= {note.path for note in notes if note.path.endswith(".py")}
    while more := {note.path for note in notes if note.reader in reached} - reached:
        reached |= more
    inputs = reached - own - {note.path for note in notes if note.content == OUTPUT}
    notes = [note for note in notes if note.path in inputs]
    now = {note.path: note.content for note in notes if note.state == _state(Path(note.path))}
    now |= {path: _content(Path(path)) for path in inputs - now.keys()}
    changed = {note.path: now[note.path] for note in notes if now[note.path] != note.content}
    return digest(_identity(cache_folder / "inputs"), changed)


@contextmanager
def watching(cache_folder: Path, modules: Iterable[str]) -> Iterator[None]:
    """Note what these modules of a user's read. They must first be imported in this block."""
    sources = {str(path) for module in modules for path in users_sources(module)}
    if not sources:
        yield
        return
    _watchers().append(Watcher(cache_folder.absolute(), sources))
    try:
        yield
    finally:
        _watchers().pop()


class Watcher:
    def __init__(self, cache_folder: Path, sources: set[str]) -> None:
        self.folder, self.sources = cache_folder / "inputs", sources
        self.ignored = (*LIBRARIES, *SYSTEM, f"{cache_folder}/")
        self.noted = {(note.reader, note.path) for note in _notes(self.folder)}
        self.name = uuid.uuid4().hex
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=self.folder) as mark:  # by the file system's own clock
            self.began = os.fstat(mark.fileno()).st_ctime_ns
        self.readers: defaultdict[str, set[str]] = defaultdict(set)
        self.written: set[str] = set()
        self.thread = threading.local()

    def see(self, event: str, arguments: tuple[Any, ...]) -> None:
        if getattr(self.thread, "busy", False):  # to note a file is to open files
            return
        self.thread.busy = True
        try:
            for name, writes in EVENTS[event](*arguments):
                if isinstance(name, str | bytes | os.PathLike):
                    self._opened(str(Path(os.fsdecode(name)).absolute()), writes)
        finally:
            self.thread.busy = False

    def _opened(self, path: str, writes: bool) -> None:
        if path.startswith(self.ignored) or (caller := self._caller()) is None:
            return
        reader, importing = caller
        if "/__pycache__/" in path:
            try:
                path, writes = source_from_cache(path), False
            except ValueError:
                return
        if writes:
            self.written.add(path)
            for earlier in self.readers.pop(path, ()):
                self._keep(Note(earlier, path, OUTPUT, []))
        elif path not in self.written and not (importing and Path(path).is_dir()):
            self.readers[path].add(reader)
            if importing:
                self.sources.add(path)
            if (reader, path) not in self.noted:
                state = _state(Path(path))
                if not state or state[-1] < self.began:  # or else a subprocess has just made it
                    self.noted.add((reader, path))
                    self._keep(Note(reader, path, _content(Path(path)), state))

    def _caller(self) -> tuple[str, bool] | None:
        """The nearest of the user's files on the stack, and whether it is importing."""
        frame, importing = inspect.currentframe(), False
        while frame := frame and frame.f_back:
            file = frame.f_code.co_filename
            if file in self.sources:
                return file, importing
            importing |= "importlib" in file  # which lists every folder on the path
        return None

    def _keep(self, note: Note) -> None:
        """At once, and in a file of this process's own, so that no result is cached before it."""
        with (self.folder / f"{self.name}-{os.getpid()}.jsonl").open("a") as file:
            file.write(json.dumps(note) + "\n")


def _scripts(program: Any, arguments: Any, folder: Any, _: Any) -> list[tuple[Path, bool]]:
    """Of a subprocess only the command is seen, whose other words may name its outputs."""
    given = [arguments] if isinstance(arguments, str | bytes | os.PathLike) else arguments
    texts = [os.fsdecode(argument) for argument in given]
    words = {word for text in texts for word in (text, *text.split())}
    paths = (Path(os.fsdecode(folder or "."), word) for word in words if "\0" not in word)
    files = [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 (it never raises)
    return [(path, False) for path in files if path.suffix in SCRIPTS or os.access(path, os.X_OK)]


# For each of Python's audit events: the paths that it touches, and whether it writes to them.
EVENTS: dict[str, Callable[..., list[tuple[Any, bool]]]] = {
    "open": lambda path, mode, flags: [(path, bool(flags & (os.O_WRONLY | os.O_RDWR)))],
    "os.rename": lambda old, new, *_: [(old, True), (new, True)],
    "os.listdir": lambda path: [(path, False)],
    "os.scandir": lambda path: [(path, False)],
    "import": lambda module, path, *_: [(path, False)],  # only a compiled module has a path here
    "ctypes.dlopen": lambda path: [(path, False)],
    "subprocess.Popen": _scripts,
    "os.system": lambda command: _scripts(None, command, None, None),
}


@cache
def _watchers() -> list[Watcher]:
    """Those at work. They share one audit hook, since a hook cannot be removed."""
    watchers: list[Watcher] = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in EVENTS and watchers:
            watchers[-1].see(event, arguments)

    sys.addaudithook(hook)
    return watchers


def _notes(folder: Path) -> list[Note]:
    notes = []
    for path in sorted(folder.glob("*.jsonl")):
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # torn by a kill, before any result was cached
                notes.append(Note(*json.loads(line)))
    return notes


def _identity(folder: Path) -> str:
    """Without the notes nothing is known of old results, so new notes outdate them all."""
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.glob("*.id")):
        (folder / f"{uuid.uuid4().hex}.id").touch()
    return min(path.name for path in folder.glob("*.id"))


def _state(path: Path) -> list[int]:
    try:
        found = path.stat()
    except (OSError, ValueError):
        return []
    return [found.st_size, found.st_mtime_ns, found.st_ctime_ns]


def _content(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_dir():
            names = (entry.name for entry in path.iterdir())
            return digest(sorted(name for name in names if not name.startswith((".", "__"))))
        if path.is_file():  # to read a pipe would empty it
            return read_source(path, []).meaning if path.suffix == ".py" else file_hash(path)
    return "absent"
