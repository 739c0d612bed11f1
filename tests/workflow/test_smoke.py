"""The whole smoke preset, and its report in a real browser."""

import json
import re
from pathlib import Path
from xml.etree.ElementTree import parse

import pandas as pd
import pytest

pytestmark = pytest.mark.xdist_group("smoke")

LAPTOP, PHONE = (1366, 768), (390, 800)
CUT_OFF = """() => {
    document.querySelectorAll("details").forEach(details => { details.open = true; });
    return [...document.querySelectorAll("body *")]
        .filter(node => node.getBoundingClientRect().right > innerWidth)
        .map(node => node.outerHTML.slice(0, 80));
}"""


@pytest.fixture(scope="module")
def smoke(new_clone):
    clone = new_clone()
    clone.output = clone.run("--cores", "all")
    return clone


def test_it_says_which_preset_and_writes_the_promised_files(smoke):
    assert "Preset smoke: named in the config." in smoke.output.split("Building DAG")[0]
    trials, scores, tests = (smoke.table(name) for name in ("trials", "scores", "tests"))
    assert len(trials) == 16 * len(scores) == 16 * 2 * (4 * 7 + 2)
    assert (trials[trials.trial == 0].groupby("seed").learning_rate.nunique() == 1).all()
    assert scores.test_accuracy.between(0, 1).all()
    assert tests.family.value_counts()[["proposal", "default", "mechanism"]].tolist() == [3, 3, 3]
    assert json.loads((smoke.out / "provenance.json").read_bytes())["config"]["trials"] == 16


def test_two_seeds_are_no_evidence_and_the_proposals_errors_are_refuted(smoke):
    claims = json.loads((smoke.out / "claims.json").read_bytes())
    verdicts = {claim["id"]: claim["verdict"] for claim in claims}
    assert len(verdicts) == len(claims)
    assert verdicts["proposal-beats-random"] == "inconclusive"
    assert {verdicts[f"{e}-as-written"] for e in ("ratio", "residual", "objective")} == {"refuted"}
    assert "this run is no evidence" in smoke.report()


def test_the_report_needs_nothing_else_and_has_no_broken_link(smoke, browse):
    page = browse(smoke.out / "report.html", PHONE)
    links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    anchors = [link for link in links if not link.startswith("data:")]
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(node => '#' + node.id)")
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(anchors) > 20 and set(anchors) <= set(ids) and len(set(ids)) == len(ids)
    assert len(widths) > 15 and min(widths) > 0


def test_the_answers_fit_a_laptops_first_screen_and_each_claim_stands_once(smoke, browse):
    page = browse(smoke.out / "report.html", LAPTOP)
    header = page.locator("header")
    assert header.bounding_box()["height"] < LAPTOP[1] - 30
    assert page.evaluate("document.documentElement.scrollHeight") < 38_000 / 4
    assert [title.split()[0] for title in header.locator("h2").all_inner_texts()] == [
        *("TOBYQA", "Q-Mamba", "Our")
    ]
    claims = json.loads((smoke.out / "claims.json").read_bytes())
    statements = {claim["statement"] for claim in claims}
    assert page.locator(".claim").count() == len(statements) < len(claims)
    row = page.locator("#claim-proposal-beats-random")
    assert "896 seeds" in row.locator("summary").inner_text()
    row.locator("summary").click()
    row.get_by_role("link", name="2 seeds").click()
    page.locator("#stage2 img").first.wait_for(state="visible")


@pytest.mark.parametrize("size", [PHONE, LAPTOP])
def test_with_everything_open_nothing_is_cut_off(smoke, browse, size):
    assert browse(smoke.out / "report.html", size).evaluate(CUT_OFF) == []


def test_dark_mode_turns_the_page_and_its_figures(smoke, browse):
    looks = """() => [getComputedStyle(document.body).backgroundColor,
        getComputedStyle(document.body).color, getComputedStyle(document.images[0]).filter]"""
    paper, ink, turned = browse(smoke.out / "report.html", LAPTOP, "dark").evaluate(looks)
    darkest_ink, lightest_paper = (
        pick(map(int, re.findall(r"\d+", colour))) for pick, colour in ((min, ink), (max, paper))
    )
    assert lightest_paper < 50 and darkest_ink > 200 and "invert" in turned


def test_the_downloads_are_the_runs_own_numbers_and_figures(smoke, browse):
    page = browse(smoke.out / "report.html", LAPTOP)
    page.locator("#stage2 > summary").click()
    saved = []
    for name in ("Each seed's answer", "SVG"):
        with page.expect_download() as download:
            page.locator("#stage2").get_by_role("link", name=name).first.click()
        saved.append(download.value.path())
    pd.testing.assert_frame_equal(pd.read_csv(saved[0]), smoke.table("scores"))
    assert "The published method beats GP-BO" in "".join(parse(saved[1]).getroot().itertext())


def test_a_second_run_does_nothing(smoke):
    assert "Nothing to be done" in smoke.run()


def test_the_manuals_rule_graph_is_the_workflows(smoke):
    graph = smoke.run("--rulegraph", "mermaid-js")
    rules = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
    edges = {(rules[a], rules[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", graph)}
    manual = (Path(__file__).parents[2] / "docs" / "workflow.md").read_text("utf-8")
    drawn = set(re.findall(r"(\w+) --> (\w+)", manual))
    assert drawn == {edge for edge in edges if "recorded" not in "".join(edge)}


def test_snakemakes_own_report_builds(smoke):
    smoke.run("--report", "workflow.html")
    assert "trials.csv" in (smoke.root / "workflow.html").read_text("utf-8")


def test_editing_the_report_redraws_it_and_nothing_else(smoke):
    smoke.edit("optverify/studies/stage2/section.py", "Methods at a glance", "All the methods")
    output = smoke.run()
    assert "All the methods" in smoke.report()
    assert "search_" not in output and "analyse_" not in output


def test_a_record_is_said_to_repeat_only_in_a_run_that_replays_it(smoke):
    for replay, state in ("true", "repeats in part"), ("false", "not replayed"):
        smoke.run("--cores", "all", config=["studies=[qmamba]", f"replay={replay}"])
        states = re.findall(r">(repeats[ a-z]*|not replayed)</span>", smoke.report())
        assert set(states) == {state}


def test_if_the_mechanism_fails_there_is_no_benchmark_and_the_report_says_why(smoke, browse):
    before = smoke.trainings()
    smoke.edit("tobyqa/rules/trust_region.py", "(gain + drifted) /", "(gain - drifted) /")
    assert "rule search_" not in smoke.run(config=["studies=[stage1,stage2]"])
    claims = {c["id"]: c for c in json.loads((smoke.out / "claims.json").read_bytes())}
    assert claims["proposal-beats-random"]["verdict"] == "not run"
    assert "ratio-corrected is refuted" in claims["proposal-beats-random"]["evidence"]
    notice = browse(smoke.out / "report.html", LAPTOP).locator("header .notice")
    assert "ratio-corrected is refuted" in notice.inner_text()
    assert not (smoke.out / "stage2" / "scores.csv").exists()
    assert smoke.trainings() == before
