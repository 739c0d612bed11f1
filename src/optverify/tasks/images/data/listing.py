"""Which files make up a user's image folder, and whether they have changed."""

import os
from pathlib import Path, PurePath

from optverify.storage.fingerprint import digest

CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def is_clutter(name: PurePath) -> bool:
    """Files that operating systems and editors leave among a user's own."""
    return any(p.lower() in CLUTTER or p[0] == "." for p in name.parts)


def files_under(folder: Path) -> list[Path]:
    found = (
        Path(parent, name)
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
    )
    return sorted(path for path in found if not is_clutter(path.relative_to(folder)))


def listing_fingerprint(path: Path) -> str:
    """Changes when a file is added, removed, renamed or written, even with its old date."""
    files = files_under(path) if path.is_dir() else [path]
    states = [(file, file.stat() if file.exists() else file.lstat()) for file in files]
    return digest([(str(file), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in states])
