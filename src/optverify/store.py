"""A cache of finished work that many jobs can share, and that a kill cannot damage."""

from pathlib import Path
from typing import Any

from optverify.files import read_json, write_json

FORMAT = 1


class Store:
    """One small JSON file per key. An entry that cannot be read counts as missing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> Any:
        try:
            entry = read_json(self._path(key))
        except (FileNotFoundError, ValueError):
            return None
        return entry["content"] if entry["format"] == FORMAT else None

    def put(self, key: str, content: Any) -> None:
        write_json(self._path(key), {"format": FORMAT, "content": content})

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
