"""CPU time of TOBYQA's interfaces and stages, at the usual size and at ten times it.

    python -m benchmarks.interfaces [--parts PART ...]

Peers get the same objective, and run in the same process straight after us.
"""

import argparse
import contextlib
import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import pandas as pd
import pybobyqa
import scipy.optimize
from threadpoolctl import threadpool_limits

import tobyqa
from benchmarks.long_runs import DRIFT, LIMIT, landscape
from optverify.config.resolve import Config, resolve
from optverify.report import page
from optverify.storage.files import write_json
from optverify.storage.provenance import read_provenance
from optverify.storage.tables import write_table
from optverify.studies import chain
from optverify.studies.assemble import part_of
from optverify.studies.paper_suite.study import PaperSuite
from optverify.studies.stage1.execute import run_experiments
from optverify.studies.stage1.study import TOBYQA
from optverify.studies.stage2.study import Stage2
from optverify.studies.streams.study import Streams
from optverify.tasks.images.data.dataset import save_dataset
from optverify.tasks.images.data.sources import read_digits
from optverify.tasks.streams.settings import StreamSettings
from optverify.tasks.streams.sources import prepare
from tobyqa.arrays import Array

Rows = Iterator[tuple[str, str, str, float]]  # interface, whose, size, seconds
ROOT = Path(__file__).parents[1]
N, TRIALS, NOISE = 6, 30, 0.01
NAMES = [f"x{axis}" for axis in range(N)]
SPACE = dict.fromkeys(NAMES, tobyqa.Float(-LIMIT, LIMIT))
REPEATS = 5  # of the quick measurements, whose median is kept


def seconds(work: Callable[[], Any]) -> float:
    def clock() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began = clock()
    work()
    return clock() - began


def median_seconds(work: Callable[[], Any]) -> float:
    return float(np.median([seconds(work) for _ in range(REPEATS)]))


def drifting() -> Callable[[Array], float]:
    height, calls, rng = landscape(N), itertools.count(), np.random.default_rng(0)
    return lambda x: height(np.asarray(x)) + DRIFT * next(calls) + NOISE * rng.normal()


def optimize(study: optuna.Study, trials: int) -> None:
    f = drifting()
    study.optimize(
        lambda t: f(np.array([t.suggest_float(x, -LIMIT, LIMIT) for x in NAMES])), trials
    )


def imports(times: int, folder: Path) -> Rows:
    for module in ("tobyqa", "optuna", "pybobyqa", "skopt") if times == 1 else ():
        command = [sys.executable, "-c", f"import {module}"]
        yield "import", module, "", median_seconds(partial(subprocess.run, command, check=True))


def ask_and_tell(times: int, folder: Path) -> Rows:
    trials, f = TRIALS * times, drifting()
    optimizer, asking, telling = tobyqa.Optimizer(SPACE, trials), 0.0, 0.0
    while optimizer.remaining:
        asking += seconds(optimizer.ask)
        (trial,) = optimizer.pending
        telling += seconds(partial(optimizer.tell, trial, f(np.array([*trial.params.values()]))))
    yield "ask", "tobyqa", f"{trials} trials", asking / trials
    yield "tell", "tobyqa", f"{trials} trials", telling / trials
    yield "recommend", "tobyqa", f"{trials} trials", seconds(optimizer.recommend)


def control(times: int, folder: Path) -> Rows:
    trials, height = TRIALS * times, landscape(N)
    optimizer, levels = (
        tobyqa.Optimizer(SPACE, trials),
        np.random.default_rng(0).normal(size=trials),
    )

    def search() -> None:
        for level in levels:
            trial = optimizer.ask()
            value = height(np.array([*trial.params.values()])) + level + NOISE * level**2
            optimizer.tell(trial, value, control=level)

    yield "a trial with a control", "tobyqa", f"{trials} trials", seconds(search) / trials


def samplers(times: int, folder: Path) -> Rows:
    trials = TRIALS * times
    for name, make in {
        "tobyqa": partial(tobyqa.optuna.TobyqaSampler, budget=trials),
        "Optuna TPE": optuna.samplers.TPESampler,
        "Optuna GP": optuna.samplers.GPSampler,
    }.items():
        optimize(optuna.create_study(sampler=make(seed=0)), 12)  # pays for imports
        study = optuna.create_study(sampler=make(seed=0))
        spent = seconds(partial(optimize, study, trials))
        yield "a trial in Optuna", name, f"{trials} trials", spent / trials


def minimize(times: int, folder: Path) -> Rows:
    budget, start = 10 * TRIALS * times, np.zeros(N)
    solvers = {
        "tobyqa": lambda f: tobyqa.minimize(f, start, budget=budget).nfev,
        "Py-BOBYQA": lambda f: pybobyqa.solve(f, start, maxfun=budget, objfun_has_noise=True).nf,
        "COBYQA": lambda f: (
            scipy.optimize.minimize(f, start, method="COBYQA", options={"maxfev": budget}).nfev
        ),
    }
    for name, solve in solvers.items():
        began = time.process_time()
        calls = solve(drifting())
        yield "a call in minimize", name, f"budget {budget}", (time.process_time() - began) / calls


def cpu_preset(**changes: Any) -> Config:
    return resolve({"preset": "cpu", **changes}, ROOT / "config" / "presets")[0]


def stage1(times: int, folder: Path) -> Rows:
    usual = cpu_preset().stage1
    size = cpu_preset(stage1={"cases": usual.cases * times, "runs": usual.runs * times}).stage1
    spent = seconds(partial(run_experiments, size))
    yield "Stage 1", "", f"{size.cases} cases, {size.runs} runs", spent


def stage2(times: int, folder: Path) -> Rows:
    """Seeds are separate jobs, so it is the length of a search that is multiplied."""
    config = cpu_preset(
        trials=TRIALS * times, methods=["tobyqa"], monotone_methods=[], results=str(folder)
    )
    study = Stage2.configured(config)
    save_dataset(read_digits(config.image_size), (study.cache / study.needs.inputs[0]).parent)
    work = study.jobs["primary-0"].work | {"probe": False}
    for state in ("new", "cached"):
        spent = seconds(partial(chain.run, study, work, folder / "job.json"))
        yield f"a Stage 2 search, {state}", "", f"{config.trials} trials", spent


def statistics(times: int, folder: Path) -> Rows:
    """On the recorded GPU run, whose seeds are repeated under new numbers."""
    record = ROOT / "results" / "recorded" / "gpu"
    provenance = read_provenance(record)
    count = len(provenance["config"]["seeds"])
    provenance["config"]["seeds"] = list(range(count * times))
    write_json(folder / "provenance.json", provenance)
    stored = Stage2.stored(record, folder)
    for name, table in ((name, stored.table(name)) for name in stored.raw_tables):
        copies = [table.assign(seed=table.seed + count * copy) for copy in range(times)]
        write_table(pd.concat(copies), folder / "stage2" / f"{name}.csv")
    spent = seconds(partial(chain.analyse, Stage2.stored(folder, folder)))
    yield "Stage 2's statistics", "", f"{count * times} seeds", spent
    study = Stage2.stored(folder, folder)
    spent = seconds(lambda: page.render("gpu", [part_of(study)], dict([TOBYQA])))
    yield "its part of the report", "", f"{count * times} seeds", spent


def streams(times: int, folder: Path) -> Rows:
    """On the embedded table. It has nine stretches, so further seeds go over them again."""
    given = {"seeds": list(range(9 * times)), "methods": ["tobyqa", "random"]}
    study = Streams.configured(cpu_preset(streams=given, results=str(folder)))
    table = StreamSettings(**study.settings.task_settings)
    prepare(table.table[0], table, study.cache / study.needs.inputs[0])
    files = {folder / name: job for name, job in study.jobs.items()}

    def whole() -> None:
        for file, job in files.items():
            chain.run(study, job.work, file)
        chain.gather(study, files)
        chain.analyse(study)

    yield "the study on streams, two methods", "", f"{9 * times} seeds", seconds(whole)


def paper_suite(times: int, folder: Path) -> Rows:
    """Every solver on one problem, with the preset's channels and largest budget."""
    suite = cpu_preset().paper_suite
    budget = max(suite.budgets) * times
    study = PaperSuite(
        suite.model_copy(update={"problem_stride": 65, "budgets": (budget,)}), folder, folder
    )
    spent = seconds(lambda: [chain.run(study, j.work, folder / "job") for j in study.jobs.values()])
    yield "a problem of the paper's suite", "", f"budget {budget}", spent


PARTS = {
    part.__name__: part
    for part in (
        imports,
        ask_and_tell,
        control,
        samplers,
        minimize,
        stage1,
        stage2,
        statistics,
        streams,
        paper_suite,
    )
}


def measure(part: str) -> pd.DataFrame:
    rows = []
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
            rows += PARTS[part](times, Path(folder))
    return pd.DataFrame(rows, columns=["interface", "whose", "size", "seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    os.environ["OMP_NUM_THREADS"] = "1"  # for torch, and for the processes that import
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for part in parser.parse_args().parts:
            table = measure(part).sort_values(["interface", "whose"], kind="stable")
            print(
                table.to_string(index=False, float_format="{:.3g}".format), end="\n\n", flush=True
            )


if __name__ == "__main__":
    main()
