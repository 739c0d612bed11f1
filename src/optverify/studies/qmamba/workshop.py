"""Makes pieces of work, and keeps each so that it is never paid for twice."""

import hashlib
import importlib
import logging
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from optverify.storage.cache import Store
from optverify.storage.files import replacing
from optverify.studies.qmamba.pieces import Piece
from qmamba.controller import Controller
from qmamba.registry import trainer
from qmamba.storage import load, save
from qmamba.trajectories import Trajectories

log = logging.getLogger(__name__)


def recipe_of(piece: Piece) -> Callable[..., tuple[dict[str, Any], Any]]:
    make = importlib.import_module(piece.modules[0]).make
    return partial(make, trainer=trainer(piece.learner)) if piece.learner else make


class Workshop:
    """A piece's facts go in the store, and what it made in a file that they vouch for."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.store = folder, Store(folder)

    def facts(self, piece: Piece) -> dict[str, Any]:
        entry: dict[str, Any] | None = self.store.get(piece.key)
        return entry or self._make(piece)

    def file(self, piece: Piece) -> Path:
        """Made again if it is missing, cut off or otherwise not what was written."""
        path, checksum = self._path(piece), self.facts(piece)["checksum"]
        if not path.exists() or _checksum(path) != checksum:
            self._make(piece)
        return path

    def _product(self, piece: Piece) -> Controller | Trajectories:
        # Always read back, so that fresh and cached work cannot behave differently.
        path = self.file(piece)
        if path.suffix != ".npz":
            return load(path)
        with np.load(path) as arrays:
            return Trajectories(**arrays)

    def _make(self, piece: Piece) -> dict[str, Any]:
        needs = {name: [self._product(p) for p in pieces] for name, pieces in piece.needs.items()}
        recipe = recipe_of(piece)
        began = time.process_time()
        facts, product = recipe(**needs, **piece.settings)
        facts["seconds"] = time.process_time() - began
        if product is not None:
            with replacing(self._path(piece)) as scratch:
                if isinstance(product, Trajectories):
                    np.savez(scratch, **vars(product))
                else:
                    save(product, scratch)
                facts["checksum"] = _checksum(scratch)
        self.store.put(piece.key, facts)
        log.info("%s %s: %.1f s", piece.recipe, piece.name, facts["seconds"])
        return facts

    def _path(self, piece: Piece) -> Path:
        suffix = "npz" if piece.recipe == "collect" else "safetensors"
        return self.folder / "files" / f"{piece.key}.{suffix}"


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
