import numpy as np
import pandas as pd
import pytest

from optverify.methods.variants import RatioAsWritten
from optverify.report.blocks import Plot
from optverify.studies.stage1 import execute, fit_experiments
from optverify.studies.stage1.analysis import judge, measure
from optverify.studies.stage1.criteria import CLAIMS
from optverify.studies.stage1.section import section
from optverify.studies.stage1.settings import GATE, Stage1Settings
from optverify.studies.stage1.study import Stage1
from tobyqa import quadratic
from tobyqa.rules.trust_region import TrustRegion

CRITERIA = [(name, i) for name, (_, criteria) in CLAIMS.items() for i in range(len(criteria))]


@pytest.fixture(scope="module")
def study(carry_out, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage1")
    return carry_out(Stage1(Stage1Settings(cases=20, runs=6), folder, folder))


@pytest.fixture(scope="module")
def tables(study):
    return {name: study.table(name) for name in study.raw_tables}


def verdict(name, criteria, tables):
    return judge(name, "", [measure(criterion, tables) for criterion in criteria]).verdict


def test_the_proposals_three_errors_are_refuted_and_the_rest_holds(study):
    verdicts = {claim.id: claim.verdict for claim in study.claims()}
    errors = {f"{name}-as-written": "refuted" for name in ("ratio", "residual", "objective")}
    assert verdicts == dict.fromkeys([*CLAIMS, *GATE], "supported") | errors
    assert {claim.id for claim in study.claims() if claim.owner == "proposal"} == set(errors)


@pytest.mark.parametrize(("name", "which"), CRITERIA)
def test_the_verdict_flips_when_the_control_takes_the_subjects_place(tables, name, which):
    criteria = list(CLAIMS[name][1])
    before = verdict(name, criteria, tables)
    criteria[which] = criteria[which].swapped()
    assert {before, verdict(name, criteria, tables)} == {"supported", "refuted"}


def test_a_check_that_its_control_passes_shows_nothing(tables):
    sound = tables["invariance"].query("variant == 'with-time'")
    both = {"invariance": pd.concat([sound, sound.assign(variant="no-time")])}
    assert verdict("", CLAIMS["affine-invariance"][1], both) == "inconclusive"


@pytest.mark.parametrize(
    ("name", "owner", "attribute", "broken"),
    [
        ("ratio-corrected", TrustRegion, "ratio", RatioAsWritten.ratio),
        ("objective-corrected", quadratic, "quadratic_kernel", lambda d: (d @ d.T) ** 2),
        ("kernel-covariance", fit_experiments, "quadratic_kernel", lambda d: d @ d.T),
        ("well-posed", quadratic, "quadratic_kernel", lambda d: np.full((len(d),) * 2, np.nan)),
    ],
)
def test_a_broken_optimizer_is_caught(monkeypatch, name, owner, attribute, broken):
    monkeypatch.setattr(owner, attribute, broken)
    criteria = CLAIMS[name][1]
    rows = execute.run_cases(criteria[0].table, seed=0, count=5)
    assert verdict(name, criteria, {criteria[0].table: rows}) == "refuted"


def test_more_cases_change_no_old_one(tables):
    few = execute.run_cases("residual", seed=0, count=3)
    assert few.equals(tables["residual"].head(len(few)))


@pytest.mark.parametrize(("drifted", "ratio"), [(0, 1), (0.5, 0), (1, -np.inf), (1e9, 2)])
def test_the_ratio_as_written_doubles_the_drift_on_a_perfect_step(drifted, ratio):
    assert RatioAsWritten.ratio(1 - drifted, 1, drifted) == pytest.approx(ratio)
    assert TrustRegion.ratio(1 - drifted, 1, drifted) == 1


def test_every_claim_has_a_figure(study):
    plots = [block for block in section(study).blocks if isinstance(block, Plot)]
    assert {claim for plot in plots for claim in plot.claims} == set(CLAIMS)
