"""Fetches and reads a table, once for all searches."""

from hashlib import sha256
from pathlib import Path

from optverify.errors import InputError
from optverify.tasks.download import fetch
from optverify.tasks.streams.cells import OPENERS, unpacked
from optverify.tasks.streams.public import EMBEDDED, HOST, PUBLIC
from optverify.tasks.streams.reading import read_table
from optverify.tasks.streams.settings import StreamSettings
from optverify.tasks.streams.table import save_table

ADVICE = "`copies` in `task_settings` may name a folder or URL that holds {}.csv."


def prepare(name: str, settings: StreamSettings, output: Path) -> None:
    path = _public_file(name, settings.copies, output.parent) if name in PUBLIC else Path(name)
    save_table(read_table(path, settings.reading(name)), output)


def _public_file(name: str, copies: str | None, folder: Path) -> Path:
    public, name = PUBLIC[name], name.partition("-")[0]
    if name == EMBEDDED:
        return Path(__file__).with_name(public.path)
    target = folder / f"{name}.csv"
    if copies is None or "://" in copies:
        source = f"{copies.rstrip('/')}/{name}.csv" if copies else f"{HOST}/{public.path}"
        fetch(source, target, public.sha256, ADVICE.format(name))
        return target
    stems = (f"{name}.csv", Path(public.path).name)
    files = (Path(copies, stem + end).expanduser() for stem in stems for end in ("", *OPENERS))
    if (copy := next(filter(Path.is_file, files), None)) is None:
        raise InputError(f"{copies} holds no {' or '.join(dict.fromkeys(stems))}")
    if sha256(unpacked(copy)).hexdigest() != public.sha256:
        raise InputError(
            f"{copy} differs from the published {name}; to use it anyway, name it as `table`"
        )
    return copy
