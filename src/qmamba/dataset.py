"""The offline data set: trajectories from teachers, mixed with those of a random policy."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from qmamba.controller import Controller
from qmamba.problems import Problem
from qmamba.rollout import rollout
from qmamba.snapshots import Snapshot
from qmamba.trajectories import Trajectories, joined

EPISODES_AT_ONCE = 128


def collect(
    controllers: Sequence[Controller],
    problems: Sequence[Problem],
    count: int,
    generations: int,
    seed: int,
    folder: Path | None = None,
) -> Trajectories:
    """Problems and controllers take turns, so the first part of the result is balanced too."""
    episodes = np.arange(count)
    rounds, problem = np.divmod(episodes, len(problems))
    owner = (rounds + problem) % len(controllers)
    seeds = np.random.default_rng(seed).integers(2**31, size=count)
    order, batches = [], []
    for number, controller in enumerate(controllers):
        own = episodes[owner == number]
        for first in range(0, len(own), EPISODES_AT_ONCE):
            batch = own[first : first + EPISODES_AT_ONCE]
            batch_problems = [problems[index] for index in problem[batch]]
            batches.append(
                _batch(controller, batch_problems, seeds[batch].tolist(), generations, folder)
            )
            order.append(batch)
    return joined(batches)[np.argsort(np.concatenate(order))]


def _batch(
    controller: Controller,
    problems: list[Problem],
    seeds: list[int],
    generations: int,
    folder: Path | None,
) -> Trajectories:
    policy = type(controller), controller.algorithm, *controller.weights().values()
    snapshot = Snapshot(folder, *policy, problems, seeds, generations)
    if saved := snapshot.read():
        return Trajectories(**{name: tensor.numpy() for name, tensor in saved.items()})
    runs = rollout(controller.exploring(), problems, seeds, generations)
    snapshot.write({name: torch.from_numpy(array) for name, array in vars(runs).items()})
    return runs


def mixed(taught: Trajectories, explored: Trajectories, share: float, count: int) -> Trajectories:
    """`share` is the paper's μ, the part that comes from the teachers."""
    from_teachers = round(share * count)
    if from_teachers > len(taught) or count - from_teachers > len(explored):
        raise ValueError(
            f"{len(taught)} taught and {len(explored)} random trajectories are too few "
            f"for {count} at a share of {share}"
        )
    return joined([taught[:from_teachers], explored[: count - from_teachers]])
