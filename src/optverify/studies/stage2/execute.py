"""Carries out a job's plan, reusing every search and training that is already finished."""

import json
import logging
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from optverify.storage.cache import Store
from optverify.storage.files import write_json
from optverify.storage.fingerprint import digest
from optverify.studies.stage2.plan import Plan, Run
from optverify.studies.stage2.probe import probe
from optverify.studies.stage2.search import Row, search
from optverify.tasks.images.data.damage import check_dataset
from optverify.tasks.images.data.dataset import load_summary
from optverify.tasks.images.task import Task
from optverify.tasks.images.trainings import LANES, Trainings

Tables = dict[str, list[Row]]
SEARCHES_PER_LANE = 4  # so that the GPU has work while some methods think

log = logging.getLogger(__name__)


def run_job(plan: Plan, data: Path, cache: Path, output: Path) -> None:
    began = time.time()
    check_dataset(data)
    tables = execute(plan, data, cache)
    write_json(output, {"tables": tables, "span": [began, time.time()]})


def execute(plan: Plan, data: Path, cache: Path) -> Tables:
    task = Task(plan.task, load_summary(data), plan.seed)
    trainings = Trainings(data, plan.task.training, plan.device, cache)
    searches = Store(cache / "searches")
    setting = (plan.task.model_dump(), plan.device, plan.seed, task.data.fingerprint)

    def finish(run: Run) -> Tables:
        key = digest(setting, run.model_dump())
        if (found := searches.get(key)) is None:
            found = vars(search(run.new_method, task, run.scenario, run.budgets, trainings))
            searches.put(key, found)
            log.info(
                "seed %d, %s, %s: done (search %d of %d; %d new trainings so far)",
                *(plan.seed, run.scenario, run.method, plan.runs.index(run) + 1, len(plan.runs)),
                len(trainings.paid_for),
            )
        name = {"scenario": run.scenario, "method": run.method, "seed": plan.seed}
        settings = {"settings": json.dumps(run.settings, sort_keys=True)}
        return {
            "trials": [name | row for row in found["trials"]],
            "budgets": [name | row | settings for row in found["budgets"]],
            "trainings": found["trainings"],
        }

    work: list[Callable[[], Tables]] = [partial(finish, run) for run in plan.runs]
    if plan.probe:
        work.append(partial(probe, task, trainings))
    tables: Tables = defaultdict(list)
    for result in _carried_out(work, LANES[plan.device]):
        for name, rows in result.items():
            tables[name] += rows
    log.info("seed %d: finished with %d new trainings", plan.seed, len(trainings.paid_for))
    return dict(tables)


def _carried_out(work: list[Callable[[], Tables]], lanes: int) -> list[Tables]:
    if lanes == 1:
        return [piece() for piece in work]
    with ThreadPoolExecutor(lanes * SEARCHES_PER_LANE) as pool:
        return list(pool.map(lambda piece: piece(), work))
