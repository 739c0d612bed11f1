from pathlib import Path

import pandas as pd
import pytest

from benchmarks.short_runs import read_runs, summarise
from optverify.config.files import user_settings
from optverify.config.resolve import resolve
from optverify.studies.stage2.plan import Run
from optverify.studies.stage2.search import search
from optverify.studies.stage2.study import Stage2

CONFIG = Path(__file__).parents[2] / "config"
# The first rows of the table of release 0.1.0, for each kind of run.
RELEASED = Path(__file__).parents[1] / "optverify" / "studies" / "released"


@pytest.fixture
def study(tmp_path):
    settings = user_settings([CONFIG / "records" / "short-runs.yaml"], {"results": str(tmp_path)})
    return Stage2.configured(resolve(settings, CONFIG / "presets")[0])


def test_the_task_gives_the_regrets_that_the_release_stored(study):
    rows = read_runs(RELEASED).query("method == 'random'")
    assert set(rows.scenario) == set(study.settings.scenarios)
    for row in rows.itertuples():
        task = study.task_plan().new_task(0, row.scenario, study.cache)
        run = Run.of(study.settings, row.scenario, "random")
        (answer,) = search(run.new_method, task, run.cube(task))["budgets"]
        assert (answer["unit"], answer["scores"]["score"]) == (
            row.unit,
            pytest.approx(row.score, 1e-5),
        )


def test_ratios_use_only_the_cases_that_both_methods_ran():
    rows = [
        {"unit": problem, "seed": seed, "method": method, "score": regret * size}
        for problem, size in (("a", 1), ("b", 3))
        for seed, method, regret in ((0, "tobyqa", 1), (1, "tobyqa", 99), (0, "gp-bo", 4))
    ]
    summary = summarise(pd.DataFrame(rows).assign(scenario="none", optimizer_seconds=1.0))
    assert summary[["pairs", "ratio", "ratio_low", "ratio_high"]].to_numpy().tolist() == [
        [2, 0.25, 0.25, 0.25]
    ]
