"""A cache of finished work that many jobs can share, and that a kill cannot damage."""

import json
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from optverify.storage.files import read_json, write_json

FORMAT = 2


class Cache:
    """One small JSON file per key. An entry that is not just as it was put counts as missing.

    No file lock is needed, on a shared file system either: an entry appears whole, by a rename, and
    jobs that race for one key have each computed a valid answer.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def get_or_make(
        self,
        key: str,
        make: Callable[[], Any],
        usable: Callable[[Any], bool] = lambda entry: True,
    ) -> Any:
        """The entry, made first if it is missing or not usable. Only a usable one is kept."""
        with self._guard:
            lock = self._locks.setdefault(key, threading.Lock())
        with lock:  # threads often want the same entry at the same moment
            if (entry := self.get(key)) is None or not usable(entry):
                entry = json.loads(json.dumps(make()))  # as it will be read back
                if usable(entry):
                    self.put(key, entry)
        return entry

    def get(self, key: str) -> Any:
        try:
            entry = read_json(self._path(key))
            seal, content = (entry["format"], entry["checksum"]), entry["content"]
        except (OSError, ValueError, KeyError, TypeError):  # OSError: NFS's stale handles too
            return None
        return content if seal == (FORMAT, _checksum(key, content)) else None

    def put(self, key: str, content: Any) -> None:
        entry = {"format": FORMAT, "checksum": _checksum(key, content), "content": content}
        write_json(self._path(key), entry, indent=None)  # only then does json use its C encoder

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"


def _checksum(key: str, content: Any) -> int:
    return zlib.crc32(json.dumps([key, content]).encode())
