"""The training cache: the same training is never paid for twice."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optverify.storage.cache import Store
from optverify.storage.fingerprint import code_fingerprint, digest
from optverify.tasks.images.condition import Condition, rows_fingerprint
from optverify.tasks.images.task import Task
from optverify.tasks.images.training.settings import TrainingSettings
from tobyqa.arrays import Array

if TYPE_CHECKING:
    from optverify.tasks.images.scorer import Scorer

# A small network leaves most of a GPU idle, so a job overlaps several trainings there.
LANES = {"cpu": 1, "cuda": 4}


@dataclass(frozen=True)
class Score:
    loss: float  # NaN if the training diverged
    accuracy: float


@dataclass(frozen=True)
class Training:
    scores: dict[str, Score]
    key: str
    seconds: float
    device: str


class Trainings:
    def __init__(self, data: Path, settings: TrainingSettings, device: str, cache: Path) -> None:
        self.data, self.settings, self.device = data, settings, device
        self.store = Store(cache / "trainings")
        self.recipe = digest(
            settings.model_dump(), device, code_fingerprint("optverify.tasks.images.scorer")
        )
        self.paid_for: list[str] = []
        self._scorer: Scorer | None = None
        self._guard = threading.Lock()
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def get(
        self, task: Task, point: Array, seed: int, conditions: Mapping[str, Condition]
    ) -> Training:
        values = task.hyperparameters(point)
        images = (task.data.fingerprint, rows_fingerprint(task.train_rows))
        key = digest(self.recipe, images, vars(values), seed)
        with self._guard:
            lock = self._locks[key]
        with lock:  # two methods often want the same training at the same moment
            entry: dict[str, Any] = self.store.get(key) or {"scores": {}}
            known = entry["scores"]
            if missing := [c for c in conditions.values() if c.key not in known]:
                entry = self._opened().run(task.train_rows, values, seed, missing)
                entry["scores"] |= known
                self.store.put(key, entry)
                self.paid_for.append(key)
        scores = {name: Score(*entry["scores"][c.key]) for name, c in conditions.items()}
        return Training(scores, key, entry["seconds"], entry["device"])

    def _opened(self) -> "Scorer":
        """Made at the first miss, since a job that is wholly cached need not import torch."""
        with self._guard:
            if self._scorer is None:
                from optverify.tasks.images.scorer import Scorer

                lanes = LANES[self.device]
                self._scorer = Scorer(self.data, self.settings, self.device, lanes)
            return self._scorer
