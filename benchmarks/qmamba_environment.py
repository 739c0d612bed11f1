"""CPU seconds of one trajectory under random control, and of one MuJoCo step.

python benchmarks/qmamba_environment.py [--generations 500] [--runs 3] [--mujoco]
"""

import argparse
import time

import numpy as np

from qmamba.actions import PARAMETERS
from qmamba.controls import RandomControl
from qmamba.neuroevolution import TASKS, control_problem
from qmamba.problems import TEST, TRAINING, bbob
from qmamba.rollout import rollout

STEPS = 1000


def seconds(function, *arguments):
    began = time.process_time()
    function(*arguments)
    return time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=500)
    parser.add_argument("--runs", type=int, default=3, help="of each function, in one batch")
    parser.add_argument("--algorithms", nargs="+", choices=PARAMETERS, default=PARAMETERS)
    parser.add_argument("--mujoco", action="store_true")
    options = parser.parse_args()
    generations = options.generations
    print(f"{'':6}{'functions':10}{'alone':>8}{'batched':>9}")
    for algorithm in options.algorithms:
        control = RandomControl(algorithm)
        rollout(control, [bbob(1)], [0], 20)  # compiles, or loads what was compiled
        for name, functions in (("test", TEST), ("training", TRAINING)):
            problems = [bbob(function) for function in functions]
            alone = np.mean([seconds(rollout, control, [p], [0], generations) for p in problems])
            batch = problems * options.runs
            batched = seconds(rollout, control, batch, range(len(batch)), generations) / len(batch)
            print(f"{algorithm:6}{name:10}{alone:8.3f}{batched:9.3f}")
    if options.mujoco:
        for task in TASKS:
            problem = control_problem(task, STEPS)
            points = np.random.default_rng(0).uniform(-5, 5, (options.runs, problem.dimension))
            each = seconds(problem.evaluate, points) / (options.runs * STEPS)
            print(f"{task:16}{each * 1e6:8.0f} µs a step")


if __name__ == "__main__":
    main()
