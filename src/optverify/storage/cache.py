"""A cache of finished work that many jobs can share, and that a kill cannot damage."""

import json
import zlib
from pathlib import Path
from typing import Any

from optverify.storage.files import read_json, write_json

FORMAT = 2


class Store:
    """One small JSON file per key. An entry that is not just as it was put counts as missing.

    No lock is needed, on a shared file system either: an entry appears whole, by a rename, and
    jobs that race for one key have each computed a valid answer.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> Any:
        try:
            entry = read_json(self._path(key))
            seal, content = (entry["format"], entry["checksum"]), entry["content"]
        except (OSError, ValueError, KeyError, TypeError):  # OSError: NFS's stale handles too
            return None
        return content if seal == (FORMAT, _checksum(key, content)) else None

    def put(self, key: str, content: Any) -> None:
        entry = {"format": FORMAT, "checksum": _checksum(key, content), "content": content}
        write_json(self._path(key), entry)

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"


def _checksum(key: str, content: Any) -> int:
    return zlib.crc32(json.dumps([key, content]).encode())
