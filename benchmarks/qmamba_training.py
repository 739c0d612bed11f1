"""CPU seconds of the work that the paper's scale repeats, and what one seed of it would cost.

python benchmarks/qmamba_training.py
"""

import time
from pathlib import Path

import numpy as np
import torch

import qmamba
from qmamba.controls import RandomControl
from qmamba.problems import TEST, TRAINING, bbob
from qmamba.registry import trainer
from qmamba.rollout import rollout

RECORDED = Path(__file__).parents[1] / "results/recorded/qmamba/controllers/alg0.safetensors"
GENERATIONS, BATCH, UPDATES, TRAJECTORIES = 500, 64, 47_100, 10_000


def seconds(function, *arguments):
    began = time.process_time()
    function(*arguments)
    return time.process_time() - began


def main():
    torch.set_num_threads(1)
    trained, random = qmamba.load(RECORDED), RandomControl("alg0")
    rollout(trained, [bbob(1)], [0], 20)  # compiles, or loads what was compiled
    tests, problems = [bbob(f) for f in TEST], [bbob(f) for f in TRAINING]
    alone = np.mean([seconds(rollout, trained, [p], [0], GENERATIONS) for p in tests])
    batched = seconds(rollout, trained, tests * 2, range(16), GENERATIONS) / 16
    print(f"episode on the test functions: {alone:.3f} alone, {batched:.3f} in a batch of 16")

    data = rollout(random, [bbob(15)] * 4, range(4), GENERATIONS)[np.arange(BATCH) % 4]
    budget = {"updates": 7, "checkpoints": 7, "batch_size": BATCH, "seed": 0}
    updates = iter(trainer("q-mamba")("alg0", data, **budget))
    update = np.median([seconds(next, updates) for _ in range(7)][2:])
    print(f"update: {update:.3f}; {UPDATES:,} of them: {UPDATES * update / 3600:.1f} hours")

    # The training functions take most of an episode's time themselves.
    each = len(problems)
    costs = {
        name: seconds(rollout, controller, problems, range(each), GENERATIONS) / each
        for name, controller in (("random control", random), ("trained control", trained))
    }
    for name, cost in costs.items():
        hours = TRAJECTORIES * cost / 3600
        print(f"episode on the training functions, {name}: {cost:.3f}; 10,000: {hours:.2f} hours")


if __name__ == "__main__":
    main()
