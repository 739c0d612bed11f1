"""The journal beside Optuna's: opening it, the command `ask`, and many workers that are killed.

    python -m benchmarks.journal [--parts opening command kills]

Times are CPU seconds: medians of runs in which we and Optuna take turns.
"""

import argparse
import compileall
import json
import math
import multiprocessing
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import optuna
from optuna.distributions import FloatDistribution, distribution_to_json
from threadpoolctl import threadpool_limits

import tobyqa

NAMES = [f"x{axis}" for axis in range(6)]
SPACE = dict.fromkeys(NAMES, tobyqa.Float(-2, 2))
THEIR_SPACE = dict.fromkeys(NAMES, FloatDistribution(-2, 2))
REPEATS = 7
WORKERS, SHARED_TRIALS, TRIALS_PER_KILL = 16, 1000, 10


def loss(params: dict[str, float], number: int) -> float:
    """A rippled bowl with noise and drift, the same whichever worker computes it."""
    bowl = sum((x - 0.5) ** 2 - 0.1 * math.cos(5 * x) for x in params.values())
    return bowl + random.Random(number).gauss(0, 0.01) + 0.001 * number


def cpu_seconds() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def compare(what: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    spent: dict[Callable[[], object], list[float]] = {ours: [], theirs: []}
    for _ in range(REPEATS):
        for work, seconds in spent.items():
            began = cpu_seconds()
            work()
            seconds.append(cpu_seconds() - began)
    we, they = map(statistics.median, spent.values())
    print(f"{what}: tobyqa {we:.3f} s, Optuna with TPE {they:.3f} s, ratio {we / they:.2f}")


def advance(optimizer: tobyqa.Optimizer, trials: int) -> list[tobyqa.Trial]:
    for _ in range(trials):
        trial = optimizer.ask()
        optimizer.tell(trial, loss(trial.params, trial.number))
    return optimizer.trials[-trials:]


def their_study(path: Path, sampler: optuna.samplers.BaseSampler) -> optuna.Study:
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(path)))
    return optuna.create_study(
        storage=storage, study_name="s", sampler=sampler, load_if_exists=True
    )


def fill_theirs(path: Path, trials: int) -> None:
    study = their_study(path, optuna.samplers.RandomSampler(0))
    for _ in range(trials):
        trial = study.ask(THEIR_SPACE)
        study.tell(trial, loss(trial.params, trial.number))


def opening(folder: Path) -> None:
    """Up to a new trial, from files as a kill would leave them."""
    for trials in (300, 3000):
        ours, theirs = folder / f"{trials}", folder / f"optuna-{trials}.log"
        unbroken = tobyqa.Optimizer(SPACE, 2 * trials, journal=ours / "study.jsonl")
        advance(unbroken, trials)
        fill_theirs(theirs, trials)

        def reopen(ours: Path = ours, trials: int = trials) -> tobyqa.Optimizer:
            copy = shutil.copytree(ours, Path(tempfile.mkdtemp(dir=folder)) / "copy")
            return tobyqa.Optimizer(SPACE, 2 * trials, journal=copy / "study.jsonl")

        compare(
            f"Opening {trials} trials",
            lambda: reopen().ask(),
            lambda path=theirs: their_study(path, optuna.samplers.TPESampler()).ask(THEIR_SPACE),
        )
        exact = advance(reopen(), 50) == advance(unbroken, 50)
        print(f"  the next 50 trials equal the unbroken run's: {exact}")


def command(folder: Path) -> None:
    compileall.compile_dir(Path(tobyqa.__file__).parent, quiet=1)  # as pip did for Optuna
    ours, theirs = folder / "study.jsonl", folder / "optuna.log"
    with tobyqa.Optimizer(SPACE, 600, journal=ours) as optimizer:
        advance(optimizer, 300)
    fill_theirs(theirs, 300)
    file = folder / "space.toml"
    file.write_text("".join(f"[{name}]\nlow = -2.0\nhigh = 2.0\n" for name in NAMES))
    space = {name: json.loads(distribution_to_json(kind)) for name, kind in THEIR_SPACE.items()}
    our_words = [sys.executable, "-m", "tobyqa", "ask", ours, "--space", file]
    their_words = [Path(sys.executable).with_name("optuna"), "ask", "--study-name", "s"]
    their_words += ["--storage", theirs, "--storage-class", "JournalFileBackend"]
    their_words += ["--sampler", "TPESampler", "--search-space", json.dumps(space)]
    compare(
        "The command `ask` on 300 trials",
        lambda: subprocess.run(our_words, check=True, capture_output=True),
        lambda: subprocess.run(their_words, check=True, capture_output=True),
    )


def work(folder: Path) -> None:
    """Notes when it has each trial, and when the journal has confirmed its result."""
    optimizer = tobyqa.Optimizer(SPACE, SHARED_TRIALS, None, journal=folder / "study.jsonl")
    with (folder / "notes").open("a", buffering=1) as notes:
        while True:
            try:
                trial = optimizer.ask()
            except tobyqa.BudgetExhaustedError:
                return
            notes.write(f"has {trial.number} {os.getpid()}\n")
            time.sleep(random.random() / 5)
            optimizer.tell(trial, loss(trial.params, trial.number))
            notes.write(f"told {trial.number} {os.getpid()}\n")


def kills(folder: Path) -> None:
    def start() -> multiprocessing.process.BaseProcess:
        worker = multiprocessing.get_context("fork").Process(target=work, args=[folder])
        worker.start()
        return worker

    notes, began, killed = folder / "notes", cpu_seconds(), set()
    notes.touch()
    workers, rng = [start() for _ in range(WORKERS)], random.Random(0)
    while any(worker.is_alive() for worker in workers):
        time.sleep(rng.random() / 10)
        if len(killed) < notes.read_text().count("told") // TRIALS_PER_KILL:
            victim = workers.pop(rng.randrange(WORKERS))
            killed.add(str(victim.pid))
            victim.kill()
            victim.join()
            workers.append(start())
    trials = tobyqa.Optimizer(SPACE, SHARED_TRIALS, journal=folder / "study.jsonl").trials
    lines = [line.split() for line in notes.read_text().splitlines()]
    holders: dict[str, list[str]] = {}
    for _, number, pid in (line for line in lines if line[0] == "has"):
        holders.setdefault(number, []).append(pid)
    told = Counter(number for verb, number, _ in lines if verb == "told")
    faults = {
        "lost": len(set(range(SHARED_TRIALS)) - {trial.number for trial in trials}),
        "told twice": sum(count > 1 for count in told.values()),
        "taken from a living worker": sum(bool(set(h[:-1]) - killed) for h in holders.values()),
        "torn": sum(trial.value != loss(trial.params, trial.number) for trial in trials),
        "workers that failed": sum(worker.exitcode != 0 for worker in workers),
    }
    again = sum(len(pids) > 1 for pids in holders.values())
    print(
        f"{WORKERS} processes, {len(trials)} trials, {len(killed)} kills, {again} trials handed "
        f"out again, {cpu_seconds() - began:.0f} s in all: {faults}"
    )
    if any(faults.values()):
        sys.exit(1)


def main() -> None:
    parts = {part.__name__: part for part in (opening, command, kills)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for part in parser.parse_args().parts:
        with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
            parts[part](Path(folder))


if __name__ == "__main__":
    main()
