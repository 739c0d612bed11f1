"""The stages of a training: online controllers, their trajectories, then an offline controller.

Given a `folder`, a stage keeps its progress there. Called again with the same arguments, it goes on
from there and returns exactly what it would have. Delete the folder once the result is safe.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from qmamba import dataset
from qmamba.controller import Controller
from qmamba.problems import TRAINING, VALIDATION, Problem, bbob
from qmamba.registry import trainer
from qmamba.selection import Selection, Training, best_checkpoint
from qmamba.snapshots import Snapshot
from qmamba.trajectories import Trajectories


def run_seeds(seed: int, purpose: str, count: int) -> list[int]:
    """A stream for each training seed and purpose, the same for every method."""
    stream = np.random.SeedSequence([seed, zlib.crc32(purpose.encode())])
    return [int(word) >> 1 for word in stream.generate_state(count)]


@dataclass(frozen=True)
class Setup:
    """What the stages of one training have in common."""

    algorithm: str
    generations: int
    seed: int
    checkpoints: int = 5
    selection_runs: int = 8  # of each validation problem, to score a checkpoint
    problems: Sequence[Problem] = field(default_factory=lambda: [*map(bbob, TRAINING)])
    validation: Sequence[Problem] = field(default_factory=lambda: [*map(bbob, VALIDATION)])

    def seed_for(self, purpose: str) -> int:
        return run_seeds(self.seed, purpose, 1)[0]


def train_online(
    setup: Setup, method: str, *, episodes: int, folder: Path | None = None
) -> Selection:
    """Trains a teacher, or a control, on episodes of its own."""
    start, algorithm, problems = trainer(method), setup.algorithm, setup.problems
    # A trial first, so that no method's time holds imports or compilation.
    list(start(algorithm, problems, generations=2, episodes=12, checkpoints=1, seed=0))
    training = start(
        algorithm,
        problems,
        generations=setup.generations,
        episodes=episodes,
        checkpoints=setup.checkpoints,
        seed=setup.seed_for("training"),
    )
    return _select(setup, training, Snapshot(folder, setup, method, episodes))


def collect(
    setup: Setup,
    controllers: Sequence[Controller],
    count: int,
    *,
    name: str,
    folder: Path | None = None,
) -> Trajectories:
    """`count` trajectories on the training problems. Another `name` gives other runs."""
    seed = setup.seed_for(f"collecting {name}")
    return dataset.collect(controllers, setup.problems, count, setup.generations, seed, folder)


def train_offline(
    setup: Setup,
    method: str,
    data: Trajectories,
    *,
    folder: Path | None = None,
    **options: Any,
) -> Selection:
    """`options` are `updates`, `batch_size`, and optionally `device` and the loss's weights."""
    start, algorithm = trainer(method), setup.algorithm
    trial = options | {"updates": 1, "batch_size": 2}  # as for the online methods
    list(start(algorithm, data[:2], checkpoints=1, seed=0, **trial))
    seed = setup.seed_for("training")
    training = start(algorithm, data, checkpoints=setup.checkpoints, seed=seed, **options)
    snapshot = Snapshot(folder, setup, method, sorted(options.items()), *vars(data).values())
    return _select(setup, training, snapshot)


def _select(setup: Setup, training: Training, snapshot: Snapshot) -> Selection:
    seeds = run_seeds(setup.seed, "selecting", setup.selection_runs)
    return best_checkpoint(training, setup.validation, seeds, setup.generations, snapshot)
