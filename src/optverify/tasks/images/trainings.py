"""The training cache: the same training is never paid for twice."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from optverify.storage.cache import Cache
from optverify.storage.fingerprint import code_fingerprint, digest
from optverify.tasks.base import Context, Row
from optverify.tasks.images.condition import Condition, Rows, rows_fingerprint
from optverify.tasks.images.data.damage import check_dataset
from optverify.tasks.images.data.dataset import DataSummary
from optverify.tasks.images.training.settings import Hyperparameters, TrainingSettings

if TYPE_CHECKING:
    from optverify.tasks.images.scorer import Scorer

# A small network leaves most of a GPU idle, so a job overlaps several trainings there.
LANES = {"cpu": 1, "cuda": 4}


@dataclass(frozen=True)
class Score:
    loss: float  # NaN if the training diverged
    accuracy: float


class Trainings:
    def __init__(self, data: Path, settings: TrainingSettings, device: str, cache: Path) -> None:
        self.data, self.settings, self.device = data, settings, device
        self.cache = Cache(cache / "trainings")
        self.recipe = digest(
            settings.model_dump(), device, code_fingerprint("optverify.tasks.images.scorer")
        )
        self._scorer: Scorer | None = None
        self._guard = threading.Lock()

    def get(
        self,
        data: DataSummary,
        rows: Rows,
        values: Hyperparameters,
        seed: int,
        conditions: Mapping[str, Condition],
    ) -> tuple[dict[str, Score], Row]:
        """The score under each condition, and what the training cost."""
        key = digest(self.recipe, (data.fingerprint, rows_fingerprint(rows)), vars(values), seed)

        def train() -> Row:
            known = (self.cache.get(key) or {"scores": {}})["scores"]
            missing = [c for c in conditions.values() if c.key not in known]
            entry = self._opened().run(rows, values, seed, missing)
            return entry | {"scores": entry["scores"] | known}

        def complete(entry: Row) -> bool:
            return all(c.key in entry["scores"] for c in conditions.values())

        entry = self.cache.get_or_make(key, train, complete)
        scores = {name: Score(*entry["scores"][c.key]) for name, c in conditions.items()}
        return scores, {"training": key, "device": entry["device"], "seconds": entry["seconds"]}

    def _opened(self) -> "Scorer":
        """Made at the first miss: a job that is wholly cached needs no torch and no images."""
        with self._guard:
            if self._scorer is None:
                from optverify.tasks.images.scorer import Scorer

                check_dataset(self.data)
                self._scorer = Scorer(self.data, self.settings, self.device, LANES[self.device])
            return self._scorer


_shared: dict[tuple[object, ...], Trainings] = {}


def shared_trainings(data: Path, settings: TrainingSettings, context: Context) -> Trainings:
    """One for all the searches of a process, which then load the images once."""
    key = (data, settings.model_dump_json(), context.device, context.cache)
    made = _shared.get(key) or Trainings(data, settings, context.device, context.cache)
    return _shared.setdefault(key, made)
