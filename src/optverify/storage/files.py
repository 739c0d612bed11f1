"""Writing files so that a kill or a full disk never leaves half of one."""

import errno
import json
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from optverify.errors import InputError
from optverify.storage.run_lock import run_name

SCRATCH = ".unfinished-"
MAKE_ROOM = ". Make room and run the same command again; finished work is kept."


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{SCRATCH}{run_name()}.{uuid.uuid4().hex}.{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # a failed write does not say where it failed
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def check_writable(folder: Path) -> None:
    """By a trial, since the free space says nothing of quotas or permissions."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(2**17))
            os.fsync(trial.fileno())
    except OSError as error:
        advice = MAKE_ROOM if is_disk_full(error) else "."
        raise InputError(f"Cannot write in {folder}: {error.strerror}{advice}") from error


def remove_scratch(folder: Path) -> None:
    """For a run that has just begun: delete what its killed forerunners left under `folder`.

    Runs of other presets may be writing to the same cache, and their files stay.
    """
    for scratch in folder.rglob(f"{SCRATCH}{run_name()}.*"):
        scratch.unlink()


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(content, indent=indent, ensure_ascii=False) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(
            f"{path} is damaged ({error}). If the workflow made it, delete it and run again."
        ) from error
