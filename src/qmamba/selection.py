"""Running a training to its end, and keeping the checkpoint that scores best."""

import copy
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import torch

from qmamba.controller import Controller
from qmamba.problems import Problem
from qmamba.rollout import rollout
from qmamba.snapshots import Snapshot
from qmamba.trajectories import Trajectories

SECONDS_BETWEEN_SNAPSHOTS = 2.0  # one takes a few milliseconds


@dataclass(frozen=True)
class Training:
    """A training that is ready to run. Iterating over it runs it, and gives its checkpoints."""

    # Leaves out this many steps and takes the rest. After each, says whether a checkpoint is due.
    steps: Callable[[int], Iterator[bool]]
    controller: Callable[[], Controller]  # as it stands
    state: Mapping[str, torch.nn.Module | torch.optim.Optimizer]  # all that a step changes

    def __iter__(self) -> Iterator[Controller]:
        return (self.controller() for checkpoint in self.steps(0) if checkpoint)


@dataclass(frozen=True)
class Selection:
    controller: Controller
    scores: list[float]  # each checkpoint's mean of the summed rewards
    training_seconds: float  # CPU time, without the scoring


def evaluate(
    controller: Controller, problems: Sequence[Problem], seeds: Sequence[int], generations: int
) -> Trajectories:
    """Every problem with every seed, one problem after another."""
    repeated = [problem for problem in problems for _ in seeds]
    return rollout(controller, repeated, list(seeds) * len(problems), generations)


def best_checkpoint(
    training: Training,
    problems: Sequence[Problem],
    seeds: Sequence[int],
    generations: int,
    snapshot: Snapshot | None = None,
) -> Selection:
    """Goes on from `snapshot` if it holds anything, and keeps it up to date."""
    snapshot = snapshot or Snapshot(None)
    best = copy.deepcopy(training.controller()).cpu()
    scores: list[float] = []
    done, seconds = 0, 0.0
    if saved := snapshot.read():
        done, seconds, scores = saved["done"], saved["seconds"], saved["scores"]
        best.load_state_dict(saved["best"])
        for name, part in training.state.items():
            part.load_state_dict(saved["state"][name])

    saved_at, began = time.monotonic(), time.process_time()
    for checkpoint in training.steps(done):
        done += 1
        seconds += time.process_time() - began
        if checkpoint:
            candidate = copy.deepcopy(training.controller()).cpu()
            scores.append(float(evaluate(candidate, problems, seeds, generations).returns.mean()))
            if scores[-1] == max(scores):
                best = candidate
        if checkpoint or time.monotonic() - saved_at >= SECONDS_BETWEEN_SNAPSHOTS:
            state = {name: part.state_dict() for name, part in training.state.items()}
            progress = {"done": done, "seconds": seconds, "scores": scores}
            snapshot.write(progress | {"best": best.state_dict(), "state": state})
            saved_at = time.monotonic()
        began = time.process_time()
    return Selection(best, scores, seconds)
