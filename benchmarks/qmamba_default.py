"""Trains the default controller of `qmamba.minimize`, and tunes the constant it is held against.

python benchmarks/qmamba_default.py FOLDER

A constant is tuned first. A linear teacher starts from it, and Q-Mamba learns from the teacher's
runs. It takes about eleven minutes on one core, and resumes from FOLDER, where it also leaves the
candidates. The Q-Mamba that validates best goes into the package. No test function is used.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

import qmamba
from qmamba.actions import BINS, FEATURES, SHADE_DECISIONS
from qmamba.controls import ConstantControl
from qmamba.default import FILE
from qmamba.online.policy import MEAN_RANGE, Policy
from qmamba.online.policy_gradient import Trainer, whole_returns
from qmamba.problems import TRAINING, VALIDATION, bbob
from qmamba.selection import best_checkpoint, evaluate
from qmamba.snapshots import Snapshot
from qmamba.stages import Setup, collect, train_offline, train_online

DIMENSIONS = (2, 3, 5, 5, 10, 10, 10, 20, 20, 40)
# The training functions are nearly all multimodal, so the validation ones count twice.
MIXED = (*VALIDATION, *VALIDATION, *TRAINING)


def problems(functions, each, first_instance):
    """Each of its own instance, dimension and budget. Small budgets are cheap, so more common."""
    rng = np.random.default_rng(first_instance)
    return [
        replace(
            bbob(function, int(rng.choice(DIMENSIONS)), first_instance + k),
            budget=round(1200 * (1e5 / 1200) ** rng.random() ** 1.5),
        )
        for k in range(each)
        for function in functions
    ]


class Linear(Policy):
    """Few weights, since a run's log error is too noisy to teach a network in minutes."""

    def __init__(self, constant, algorithm):
        super().__init__(algorithm)
        self.slopes = torch.nn.Parameter(torch.zeros(FEATURES, len(self.choices)))
        self.offset.data[:, 0] = ((constant.bins / (BINS - 1) - 0.5) / MEAN_RANGE).atanh()

    def network(self, inputs, memory):
        means = inputs @ self.slopes
        return torch.stack([means, torch.zeros_like(means)], dim=-1), None


def train_teacher(setup, constant, folder):
    trainer = Trainer(partial(Linear, constant), whole_returns, 0.006, 0.4, offset_rate=0.012)
    budget = {"generations": setup.generations, "episodes": 6400, "checkpoints": 1, "seed": 1}
    training = trainer(setup.algorithm, setup.problems, **budget)
    snapshot = Snapshot(folder, setup, budget, Path(__file__).read_text())
    return best_checkpoint(training, setup.validation, [0], setup.generations, snapshot).controller


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    torch.set_num_threads(1)
    setup = Setup(
        "shade", SHADE_DECISIONS, 0, 2, 1, problems(TRAINING, 60, 100), problems(MIXED, 8, 200)
    )
    constant = train_online(setup, "constant", episodes=4000, folder=folder).controller

    setup = replace(setup, checkpoints=1, problems=problems(MIXED, 72, 400))
    teacher = train_teacher(setup, constant, folder)
    data = collect(setup, [teacher], len(setup.problems), name="taught", folder=folder)
    # A second constant, which has had all of the teacher's tuning.
    average = ConstantControl("shade")
    average.bins[:] = torch.from_numpy(data.actions.mean(axis=(0, 1)).round())
    print("constants:", constant.bins.tolist(), average.bins.tolist(), flush=True)

    candidates = {"constant": constant, "average": average}
    for conservatism in 1, 10:
        options = {"updates": 3000, "batch_size": 16, "conservatism": conservatism}
        chosen = train_offline(setup, "q-mamba", data, folder=folder, **options)
        candidates[f"q-mamba-{conservatism}"] = chosen.controller

    fresh, decades = problems(MIXED, 16, 300), {}
    for name, controller in {**candidates, "teacher": teacher}.items():
        decades[name] = 10 * evaluate(controller, fresh, [0], setup.generations).returns.mean()
        print(f"{name}: {decades[name]:.2f} decades of error removed", flush=True)
    for name, controller in candidates.items():
        qmamba.save(controller, folder / f"{name}.safetensors")
    qmamba.save(candidates[max(["q-mamba-1", "q-mamba-10"], key=decades.get)], FILE)


if __name__ == "__main__":
    main()
