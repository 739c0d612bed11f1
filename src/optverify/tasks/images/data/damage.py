"""Checks on the data in the cache. What is damaged is removed, so the next run makes it again."""

import shutil
from pathlib import Path

from optverify.errors import InputError
from optverify.storage.fingerprint import file_hash
from optverify.tasks.images.data.dataset import DataSummary, load_dataset, load_summary

REMOVED = "{} was damaged and has been removed. Run the same command again to remake it."


def check_download(archive: Path, sha256: str) -> None:
    if file_hash(archive) != sha256:
        archive.unlink()
        raise InputError(REMOVED.format(archive))


def check_dataset(folder: Path) -> None:
    try:
        whole = load_dataset(folder).summary() == load_summary(folder)
    except (MemoryError, PermissionError):
        raise
    except Exception:  # zipfile and NumPy meet damage with a dozen kinds of error
        whole = False
    if not whole:
        shutil.rmtree(folder, ignore_errors=True)  # other jobs may be doing the same
        raise InputError(REMOVED.format(folder))


def checked_summary(folder: Path) -> DataSummary:
    try:
        return load_summary(folder)
    except (InputError, TypeError):
        check_dataset(folder)
        raise
