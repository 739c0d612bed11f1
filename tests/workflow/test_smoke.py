"""The whole smoke preset, and its report in a real browser."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.xdist_group("smoke")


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
    assert "this run is no evidence" in (smoke.out / "report.html").read_text("utf-8")


def test_the_report_needs_nothing_else_and_has_no_broken_link(smoke):
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs chromium on the PATH")
    address, requests, problems = (smoke.out / "report.html").as_uri(), [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("requestfailed", problems.append)
        page.on("console", problems.append)
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(address)
        links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
        ids = page.evaluate("[...document.querySelectorAll('[id]')].map(node => '#' + node.id)")
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert not problems
    assert len(links) > 20 and set(links) <= set(ids) and len(set(ids)) == len(ids)
    assert len(widths) > 15 and min(widths) > 0


def test_a_second_run_does_nothing(smoke):
    assert "Nothing to be done" in smoke.run()


def test_the_manuals_rule_graph_is_the_workflows(smoke):
    graph = smoke.run("--rulegraph", "mermaid-js")
    rules = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
    edges = {(rules[a], rules[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", graph)}
    manual = (Path(__file__).parents[2] / "docs" / "workflow.md").read_text("utf-8")
    drawn = set(re.findall(r"(\w+) --> (\w+)", manual))
    assert drawn == {edge for edge in edges if "recorded" not in edge[0]}


def test_snakemakes_own_report_builds(smoke):
    smoke.run("--report", "workflow.html")
    assert "trials.csv" in (smoke.root / "workflow.html").read_text("utf-8")


def test_editing_the_report_redraws_it_and_nothing_else(smoke):
    smoke.edit("optverify/studies/stage2/section.py", "Methods at a glance", "All the methods")
    output = smoke.run()
    assert "All the methods" in (smoke.out / "report.html").read_text("utf-8")
    assert "search_" not in output and "analyse_" not in output


def test_if_the_mechanism_fails_there_is_no_benchmark_and_the_report_says_why(smoke):
    before = smoke.trainings()
    smoke.edit("tobyqa/rules/trust_region.py", "(gain + drifted) /", "(gain - drifted) /")
    assert "rule search_" not in smoke.run(config=["studies=[stage1,stage2]"])
    claims = {c["id"]: c for c in json.loads((smoke.out / "claims.json").read_bytes())}
    assert claims["proposal-beats-random"]["verdict"] == "not run"
    assert "ratio-corrected is refuted" in claims["proposal-beats-random"]["evidence"]
    assert "ratio-corrected is refuted" in (smoke.out / "report.html").read_text("utf-8")
    assert not (smoke.out / "stage2" / "scores.csv").exists()
    assert smoke.trainings() == before
