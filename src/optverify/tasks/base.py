"""What every task offers. A method proposes; the task does all the scoring."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from tobyqa.arrays import Array
from tobyqa.parameters import Parameter

Params = dict[str, Any]
Row = dict[str, Any]
START_BOX = (0.15, 0.85)  # a hand-picked centre would flatter local methods
RESERVED = {  # columns that the search itself fills
    *("scenario", "method", "seed", "unit", "trial", "time", "budget", "settings", "exception"),
    *("failed", "failed_trials", "incumbent", "optimizer_seconds"),
}
TASKS = {
    "images": "optverify.tasks.images.task:ImageTask",
    "landscapes": "optverify.tasks.landscapes.task:LandscapeTask",
    "tracking": "optverify.tasks.tracking.task:TrackingTask",
}


@dataclass(frozen=True)
class Context:
    """What a task is told of the search that it serves."""

    trials: int = 30
    scenario: str = "main"
    device: str = "cpu"
    cache: Path = Path("results", "cache")
    inputs: tuple[str, ...] = ()  # those of its Needs


@dataclass(frozen=True)
class Needs:
    # Files in the cache that a rule makes first. Their names must change with their content,
    # since the names stand for them in the key of every search.
    inputs: tuple[str, ...] = ()
    trial_seconds: float = 1.0  # for requests to a cluster, as is the memory
    megabytes: float = 2000
    threads: int = 1  # searches that one job overlaps


class Task(ABC):
    """An objective that may drift. Each search gets a new instance.

    The seed fixes all its randomness, the same for every method. The members after `time` are
    seldom needed, and have names that a subclass will not take by accident.
    """

    space: Mapping[str, Parameter]
    scenarios: ClassVar[tuple[str, ...]] = ("main",)  # claims are on the first, unless they say
    context = Context()  # set before __init__ runs

    def __init__(self, seed: int) -> None:
        self.seed = seed

    @abstractmethod
    def observe(self, params: Params, trial: int) -> float | Mapping[str, Any]:
        """The loss that a method sees, or columns of trials.csv with `loss` among them."""

    @abstractmethod
    def score(self, params: Params) -> float | Mapping[str, float]:
        """The answer's loss on data that no search saw, or several by name, the main one first."""

    def time(self, trial: int) -> float:
        return trial

    @classmethod
    def in_context(cls, context: Context, seed: int, settings: Mapping[str, Any]) -> Self:
        task = cls.__new__(cls)
        task.context = context
        cls.__init__(task, seed, **settings)
        return task

    @classmethod
    def job_needs(cls, context: Context, settings: Mapping[str, Any]) -> Needs:
        return Needs()

    def trial_count(self) -> int:
        return self.context.trials

    def start_point(self) -> Array:
        return random_stream(self.seed, "start").uniform(*START_BOX, len(self.space))

    def search_seed(self) -> int:
        return stream_seed(self.seed, "search")

    def as_evaluated(self, params: Params) -> Params:
        """The parameters that the tables show, if the task rounds those that it is given."""
        return params

    def independent_unit(self) -> str | None:
        """Seeds with the same name here, such as stretches of one table, count as one in tests."""
        return None

    def side_tables(self) -> dict[str, list[Row]]:
        """Further rows, once a search or a probe has ended."""
        return {}

    def probe_drift(self) -> list[Row]:
        """Rows of probe.csv, which are made once for each seed and apart from any search."""
        return []


def random_stream(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), index])


def stream_seed(seed: int, purpose: str, index: int = 0) -> int:
    return int(random_stream(seed, purpose, index).integers(2**31))
