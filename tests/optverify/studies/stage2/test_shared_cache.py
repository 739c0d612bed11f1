import multiprocessing

import pandas as pd

from optverify.storage.files import SCRATCH, read_json
from optverify.studies.stage2.execute import execute, run_job
from optverify.studies.stage2.plan import benchmark_plan
from optverify.tasks.images.scorer import Scorer


def trials(tables):
    return pd.DataFrame(tables["trials"]).drop(columns="optimizer_seconds")


def test_many_jobs_racing_for_the_same_trainings_get_a_lone_jobs_tables(
    configure, digits, tmp_path, monkeypatch
):
    config = configure(scenarios=["monotone", "static"])
    plans = [benchmark_plan(config, part, 0) for part in ("primary", "others")]
    plans = [plan.model_copy(update={"probe": False}) for plan in plans]
    alone = [trials(execute(plan, digits, tmp_path / "alone")) for plan in plans]

    shared, fork = tmp_path / "shared", multiprocessing.get_context("fork")
    jobs = [
        fork.Process(target=run_job, args=(plans[job % 2], digits, shared, tmp_path / str(job)))
        for job in range(8)
    ]
    for job in jobs:
        job.start()
    for number, job in enumerate(jobs):
        job.join()
        assert trials(read_json(tmp_path / str(number))["tables"]).equals(alone[number % 2])
    assert not list(shared.rglob(f"{SCRATCH}*"))

    # Every training that they left is whole and complete: none is needed again.
    for search in (shared / "searches").rglob("*.json"):
        search.unlink()
    monkeypatch.delattr(Scorer, "run")
    assert trials(execute(plans[0], digits, shared)).equals(alone[0])
