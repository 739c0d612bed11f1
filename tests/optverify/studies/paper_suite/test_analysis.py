"""From planted rows, whose rates and verdicts are known, to tables, claims and the report."""

import pandas as pd
import pytest
from pydantic import ValidationError

from optverify.errors import InputError
from optverify.report.blocks import Plot
from optverify.storage.files import write_json
from optverify.studies import chain
from optverify.studies.paper_suite import execute, hypotheses, scoring, tables
from optverify.studies.paper_suite.problems import PROBLEMS
from optverify.studies.paper_suite.section import section
from optverify.studies.paper_suite.settings import RECORDED, PaperSuiteSettings
from optverify.studies.paper_suite.study import PaperSuite

SETTINGS = PaperSuiteSettings(
    solvers=("adaptive", "cubic", "cubic-plain-ratio", "py-bobyqa", "newuoa"),
    channels=("Static", "Linear"),
    dimensions=(6, 10),
    seeds=1,
    budgets=(30, 60),
    subsets=({"solvers": ("py-bobyqa",), "problem_stride": 2, "dimensions": (6,)},),
)
RANK = {name: rank for rank, name in enumerate(PROBLEMS)}


def planted(shares, returned_shares=None):
    """Each solver solves the first so many problems. NEWUOA solves all, and so sets f_L to 1."""

    def value(solver, problem, table):
        return 1.0 if RANK[problem] < table.get(solver, 65) else 5.0

    return pd.DataFrame(
        {
            "solver": solver,
            **instance._asdict(),
            "budget": budget,
            "evaluations": budget,
            "error": "",
            "start": 11.0,
            "queried": value(solver, instance.problem, shares),
            "returned": value(solver, instance.problem, returned_shares or shares),
            "after_20": 11.0,
            "after_35": 5.0,
            "after_50": 5.0,
            "seconds": 0.1,
        }
        for solver, n in SETTINGS.jobs()
        for instance, budget in execute.planned(n, SETTINGS.blocks(solver, n))
    )


def judged(runs):
    tests = hypotheses.comparisons(scoring.gaps(runs, "published"))
    return {claim.id: claim.verdict for claim in hypotheses.claims(tests)}


def gathered(runs, folder, settings=SETTINGS):
    write_json(folder / "job.json", {"tables": {"runs": runs.to_dict("records")}, "span": [0, 1]})
    chain.gather(study := PaperSuite(settings, folder, folder), [folder / "job.json"])
    return study


def test_verdicts_follow_the_data():
    ahead = judged(
        planted(
            {"cubic": 45, "py-bobyqa": 5, "cubic-plain-ratio": 5},
            {"cubic": 10, "py-bobyqa": 5, "cubic-plain-ratio": 5, "newuoa": 15},
        )
    )
    level = judged(planted({"cubic": 45, "py-bobyqa": 45, "adaptive": 20}))
    ids = ["additive-drift", "no-drift", "compensated-ratio", "returned-point"]
    ids += ["adaptive-sooner", "adaptive-returned", "kernel", "linear-rate"]
    yes, no, absent = "supported", "refuted", "not run"
    assert [ahead[f"suite-{id_}"] for id_ in ids] == [yes, no, yes, no, yes, yes, absent, absent]
    assert [level[f"suite-{id_}"] for id_ in ids] == [no, yes, no, yes, no, no, absent, absent]


def test_leaving_solvers_out_helps_no_other_claim():
    runs = planted({"cubic": 45, "cubic-plain-ratio": 38})
    few = runs[runs.solver.isin(["cubic", "cubic-plain-ratio", "newuoa"])]
    tests = hypotheses.comparisons(scoring.gaps(few, "published")).set_index("claim")
    test = tests.loc["suite-compensated-ratio"]
    # Of the seven published claims, only the one on the returned point comes before it.
    assert test.p_value < 0.025 and test.p_holm == pytest.approx(6 * test.p_value)
    assert judged(few)["suite-compensated-ratio"] == "inconclusive"


def test_a_lead_only_on_the_tuning_problems_does_not_pass_for_a_general_one():
    runs = planted({"adaptive": 0, "cubic": 0})
    runs.loc[(runs.solver == "adaptive") & runs.problem.isin(hypotheses.TUNED_ON), "queried"] = 1.0
    found = judged(runs)
    assert found["suite-adaptive-sooner"] == "supported"
    assert found["suite-adaptive-sooner-untuned"] == "inconclusive"


def test_a_lead_on_two_problems_is_inconclusive_however_many_runs_show_it():
    runs = planted({"cubic": 45, "cubic-plain-ratio": 43})
    many_seeds = pd.concat(runs.assign(seed=seed) for seed in range(10)).reset_index(drop=True)
    assert judged(many_seeds)["suite-compensated-ratio"] == "inconclusive"


def test_the_extension_lowers_only_the_stricter_reference():
    runs = planted({"cubic": 13})
    runs.loc[runs.solver == "adaptive", "queried"] = 0.0

    def cubic_rates(reference):
        rates = scoring.solve_rates(scoring.gaps(runs, reference))
        return set(rates[(rates.solver == "cubic") & (rates.tau == 1e-3)].rate)

    assert cubic_rates("published") == {20.0}
    assert cubic_rates("all") == {0.0}


def test_an_instance_that_nobody_improved_is_left_out():
    runs = planted({})
    runs.loc[runs.problem == "woods", "queried"] = 11.0
    assert set(scoring.gaps(runs, "published").problem) == set(PROBLEMS) - {"woods"}


def test_a_solver_on_a_subset_meets_the_others_only_there():
    whole, subset = (rows for _, rows in scoring.scopes(scoring.gaps(planted({}), "published")))
    assert "py-bobyqa" not in set(whole.solver)
    assert set(subset.groupby(["solver", "budget"]).size()) == {33 * 2}


def test_interval_is_that_of_a_share_of_65_problems():
    rates = scoring.pooled_rates(scoring.gaps(planted({"cubic": 26}), "published"))
    row = rates[(rates.solver == "cubic") & (rates.part == "all")].iloc[0]
    half = 196 * (0.4 * 0.6 / 65) ** 0.5
    assert (row.rate, row.low, row.high) == pytest.approx((40, 40 - half, 40 + half), abs=1.5)


def test_analysis_and_report(tmp_path):
    study = gathered(planted({"cubic": 26}), tmp_path)
    chain.analyse(study)
    profile = study.table("profiles").query("solver == 'cubic' and budget == 60 and n == 10")
    assert list(zip(profile.evaluations, profile.rate, strict=True)) == [
        *((count, 0) for count in (20, 35, 50)),
        (60, 40),
    ]
    made = section(study)
    linked = {id_ for block in made.blocks for id_ in block.claims}
    assert linked == {claim.id for claim in study.claims()}
    assert sum(isinstance(block, Plot) for block in made.blocks) == 3


def test_one_solver_alone_is_reported_with_no_claim_run(tmp_path):
    runs = planted({})
    settings = SETTINGS.model_copy(update={"solvers": ("adaptive",)})
    study = gathered(runs[runs.solver == "adaptive"], tmp_path, settings)
    chain.analyse(study)
    assert {claim.verdict for claim in section(study).claims} == {"not run"}


@pytest.mark.parametrize(
    "spoil",
    [lambda runs: runs[1:], lambda runs: pd.concat([runs, runs[:1]])],
    ids=["one lost", "one twice"],
)
def test_a_table_without_each_run_once_is_refused(tmp_path, spoil):
    with pytest.raises(InputError, match="rows once"):
        tables.read_runs(gathered(spoil(planted({})), tmp_path))


def test_finished_runs_are_reused(tmp_path, monkeypatch):
    study = PaperSuite(SETTINGS, tmp_path, tmp_path)
    work, blocks = {"solver": "newuoa", "n": 5}, [(20, 30, "Linear", seed) for seed in (0, 1)]
    first = execute.run(study, work | {"blocks": blocks[:1]})["runs"]
    made, run = [], execute.solved
    monkeypatch.setattr(execute, "solved", lambda *job: made.append(job[1].seed) or run(*job))
    second = execute.run(study, work | {"blocks": blocks})["runs"]
    assert made == [1, 1, 1]
    assert second[:3] == first


def test_the_recorded_grid():
    def count(solver, n, added=True):
        return len(execute.planned(n, RECORDED.blocks(solver, n, added)))

    assert count("cubic", 20, added=False) == 2 * 65 * 7
    assert count("cubic-hessian", 6) == 65 * (7 + 7)  # seven more seeds of one channel
    assert count("adaptive", 20) == 65 * 7
    assert count("adaptive", 6) == (65 + 22) * 7
    assert RECORDED.blocks("py-bobyqa", 20) == [(1500, 1, "Static", 100)]
    assert ("cobyqa", 10) not in RECORDED.jobs()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"solvers": ["cubc"]}, "unknown solver"),
        ({"dimensions": [4]}, "greater than or equal to 5"),
        ({"budgets": []}, "at least 1"),
        ({"subsets": [{"solvers": ["bfgs"], "dimensions": [7]}]}, "one of the dimensions"),
        ({"subsets": [{"solvers": ["bfgs"], "dimensions": [6]}] * 2}, "one subset only"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValidationError, match=message):
        PaperSuiteSettings(**settings)
