import multiprocessing

import pandas as pd

from optverify.storage.files import SCRATCH, read_json
from optverify.studies import chain
from optverify.studies.stage2 import execute
from optverify.tasks.images.scorer import Scorer


def trials(tables):
    return pd.DataFrame(tables["trials"]).drop(columns="optimizer_seconds")


def test_many_jobs_racing_for_the_same_trainings_get_a_lone_jobs_tables(
    configure, tmp_path, monkeypatch
):
    lone, shared = (configure(name, scenarios=["monotone", "static"]) for name in ("a", "b"))
    plans = [job.work | {"probe": False} for job in lone.jobs.values()]
    alone = [trials(execute.run(lone, plan)) for plan in plans]

    fork = multiprocessing.get_context("fork")
    jobs = [
        fork.Process(target=chain.run, args=(shared, plans[job % 2], tmp_path / str(job)))
        for job in range(8)
    ]
    for job in jobs:
        job.start()
    for number, job in enumerate(jobs):
        job.join()
        assert trials(read_json(tmp_path / str(number))["tables"]).equals(alone[number % 2])
    assert not list(shared.cache.rglob(f"{SCRATCH}*"))

    # Every training that they left is whole and complete: none is needed again.
    for search in (shared.cache / "searches").rglob("*.json"):
        search.unlink()
    monkeypatch.delattr(Scorer, "run")
    assert trials(execute.run(shared, plans[0])).equals(alone[0])
