"""Carries out a job's plan, reusing every search that is already finished."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from optverify.storage import inputs
from optverify.storage.cache import Cache
from optverify.storage.fingerprint import digest
from optverify.studies.base import Rows, Study
from optverify.studies.stage2.plan import Plan, Run
from optverify.studies.stage2.search import search

log = logging.getLogger(__name__)


def run(study: Study, work: Any) -> Rows:
    plan, searches = Plan(**work), Cache(study.cache / "searches")
    total = sum(map(len, plan.seeds.values()))
    level = logging.INFO if len(plan.seeds) == 1 else logging.DEBUG  # or thousands of lines

    def made(seed: int, run: Run) -> Rows:
        task = plan.task.new_task(seed, run.scenario, study.cache)
        found = search(run.new_method, task, run.cube(task), run.checkpoints, run.follow)
        log.log(level, "seed %d, %s, %s: done", seed, run.scenario, run.method)
        return found

    def searched(seed: int, run: Run) -> Rows:
        key = digest(plan.task.key, seed, run.model_dump())
        found: Rows = searches.get_or_make(key, partial(made, seed, run))
        name = {"scenario": run.scenario, "method": run.method, "seed": seed}
        settings = {"settings": json.dumps(run.settings, sort_keys=True)}
        return found | {
            "trials": [name | row for row in found["trials"]],
            "budgets": [name | row | settings for row in found["budgets"]],
        }

    def probed(seed: int) -> Rows:
        task = plan.task.new_task(seed, plan.runs[0].scenario, study.cache)
        return {"probe": task.probe_drift(), **task.side_tables()}

    pieces: list[Callable[[], Rows]] = []
    for seed, places in plan.seeds.items():
        pieces += [partial(searched, seed, plan.runs[place]) for place in places]
        pieces += [partial(probed, seed)] * plan.probe
    tables: Rows = defaultdict(list)
    with inputs.watching(study.cache, plan.users_modules()):
        for result in _carried_out(pieces, plan.threads):
            for name, rows in result.items():
                tables[name] += rows
    log.info("%d searches are finished, from seed %d on", total, next(iter(plan.seeds)))
    return dict(tables)


def _carried_out(pieces: list[Callable[[], Rows]], threads: int) -> list[Rows]:
    if threads == 1:
        return [piece() for piece in pieces]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda piece: piece(), pieces))
