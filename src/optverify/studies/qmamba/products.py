"""Carries out steps, and keeps what each made so that it is never paid for twice."""

import importlib
import logging
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from optverify.storage.cache import Cache
from optverify.storage.files import replacing
from optverify.storage.fingerprint import file_hash
from optverify.studies.qmamba.steps import Step
from qmamba.controller import Controller
from qmamba.storage import load, save
from qmamba.trajectories import Trajectories

RESUMABLE = ("online", "offline", "collect", "extension")

log = logging.getLogger(__name__)


def recipe_of(step: Step) -> Callable[..., tuple[dict[str, Any], Any]]:
    recipe, *_ = map(importlib.import_module, step.modules)
    make: Callable[..., tuple[dict[str, Any], Any]] = recipe.make
    return partial(make, method=step.learner) if step.learner else make


class Products:
    """A step's facts go in the cache, and what it made in a file that they vouch for."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.cache = folder, Cache(folder)

    def facts(self, step: Step, usable: Callable[[Any], bool] = bool) -> dict[str, Any]:
        facts: dict[str, Any] = self.cache.get_or_make(step.key, partial(self._make, step), usable)
        shutil.rmtree(self._progress(step), ignore_errors=True)
        return facts

    def file(self, step: Step) -> Path:
        """Made again if it is missing, cut off or otherwise not what was written."""
        path = self._path(step)
        self.facts(step, lambda facts: path.exists() and file_hash(path) == facts["checksum"])
        return path

    def _product(self, step: Step) -> Controller | Trajectories:
        # Always read back, so that fresh and cached work cannot behave differently.
        path = self.file(step)
        if path.suffix != ".npz":
            return load(path)
        with np.load(path) as arrays:
            return Trajectories(**arrays)

    def _make(self, step: Step) -> dict[str, Any]:
        needs = {name: [self._product(p) for p in steps] for name, steps in step.needs.items()}
        recipe, progress = recipe_of(step), {"folder": self._progress(step)}
        began = time.process_time()
        facts, product = recipe(
            **needs, **step.settings, **(progress if step.recipe in RESUMABLE else {})
        )
        facts["seconds"] = max(time.process_time() - began, facts.get("training_seconds", 0))
        if product is not None:
            with replacing(self._path(step)) as scratch:
                if isinstance(product, Trajectories):
                    np.savez(scratch, **vars(product))
                else:
                    save(product, scratch)
                facts["checksum"] = file_hash(scratch)
        log.info("%s %s: %.1f s", step.recipe, step.name, facts["seconds"])
        return facts

    def _path(self, step: Step) -> Path:
        suffix = "npz" if step.recipe == "collect" else "safetensors"
        return self.folder / "files" / f"{step.key}.{suffix}"

    def _progress(self, step: Step) -> Path:
        """Where a long step saves its state, to go on after a kill."""
        return self.folder / "unfinished" / step.key
