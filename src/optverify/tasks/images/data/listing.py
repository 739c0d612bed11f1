"""The files of a user's folder or archive, and whether they have changed."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath

from optverify.errors import InputError
from optverify.storage.fingerprint import digest
from optverify.tasks.images.data.layout import Name, places

CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "lost+found"}
MOST_FILE_BYTES = 2**30
DAMAGE = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)

Files = dict[Name, Callable[[], bytes]]  # in the order in which they are quickest to read


@contextmanager
def opened(path: Path, results: Path | None = None) -> Iterator[Files]:
    """An archive is read in memory, so its paths never touch the disk."""
    try:
        if path.is_dir():
            yield {name: partial(_read, path, name) for name in names_under(path, results)}
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                yield _listed(path, _zip_members(archive, path))
        else:
            with tarfile.open(path) as tar:
                yield _listed(path, _tar_members(tar, path))
    except DAMAGE as error:
        raise InputError(f"{path} is not a readable folder, zip or tar archive: {error}") from error


def names_under(folder: Path, results: Path | None = None) -> list[Name]:
    """Links are followed, but not in a circle, and not into the workflow's own results."""

    def walk(here: str, name: Name, barred: set[str]) -> Iterator[Name]:
        barred = barred | {os.path.realpath(here)}
        for entry in list(os.scandir(here)):
            if _is_clutter(entry.name):
                continue
            if not entry.is_dir():
                yield (*name, entry.name)
            elif os.path.realpath(entry.path) not in barred:
                yield from walk(entry.path, (*name, entry.name), barred)

    return sorted(walk(str(folder), (), {os.path.realpath(results)} if results else set()))


def listing_fingerprint(path: Path, results: Path | None = None) -> str:
    """Changes when an image is added, removed, renamed or written, even with its old date."""
    names: list[Name] = [()]
    if path.is_dir():
        with suppress(InputError, OSError):  # the job that reads them says what is wrong
            names = list(places(names_under(path, results), str(path)))
    return files_fingerprint(os.sep.join((str(path), *name)) for name in names)  # noqa: PTH118


def files_fingerprint(files: Iterable[str]) -> str:
    states = []
    for file in files:
        with suppress(OSError):  # a broken link
            state = os.stat(file)  # noqa: PTH116 (pathlib would take most of the time)
            states.append((file, state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    return digest(states)


def _is_clutter(part: str) -> bool:
    """What operating systems and editors leave among a user's own files."""
    return part.lower() in CLUTTER or part[0] == "."


def _listed(path: Path, members: Iterable[tuple[str, Callable[[], bytes]]]) -> Files:
    files: Files = {}
    for text, read in members:
        name = PurePosixPath(text)
        if name.is_absolute() or ".." in name.parts:
            raise InputError(f"{path} holds a path that leads outside its folder: {text}")
        if name.parts in files:
            raise InputError(f"{path} holds {name} more than once")
        if not any(map(_is_clutter, name.parts)):
            files[name.parts] = read
    return files


def _read(folder: Path, name: Name) -> bytes:
    file = folder.joinpath(*name)
    _check_size(file.stat().st_size, "/".join(name), folder)
    return file.read_bytes()


def _zip_members(archive: zipfile.ZipFile, path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    def read(member: zipfile.ZipInfo) -> bytes:
        _check_size(member.file_size, member.filename, path)
        try:
            return archive.read(member)
        except RuntimeError as error:  # a password, or a compression that Python lacks
            raise zipfile.BadZipFile(error) from error

    for member in archive.infolist():
        name = member.filename.replace("\\", "/")  # as Windows PowerShell writes them
        if not name.endswith("/"):
            yield name, partial(read, member)


def _tar_members(tar: tarfile.TarFile, path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    def read(member: tarfile.TarInfo) -> bytes:
        _check_size(member.size, member.name, path)
        with suppress(KeyError, RecursionError):
            if content := tar.extractfile(member):
                return content.read()
        raise InputError(
            f"{member.name} in {path} links to {member.linkname}, which is no file in the archive"
        )

    yield from ((member.name, partial(read, member)) for member in tar if not member.isdir())
    # tarfile takes a cut or damaged header for the end; a real end is all zeros.
    assert tar.fileobj is not None
    tar.fileobj.seek(tar.offset)
    rest = tar.fileobj.read(-1)
    if not rest or rest.strip(b"\0"):
        raise tarfile.ReadError("it is cut short or damaged")


def _check_size(size: int, name: str, path: Path) -> None:
    if size > MOST_FILE_BYTES:
        raise InputError(f"{name} in {path} is larger than 1 GiB, the limit for one image")
