"""The wheel, unpacked as pip would, and run from an empty folder."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

REPOSITORY = Path(__file__).parents[2]
pytestmark = pytest.mark.xdist_group("installed")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(REPOSITORY)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site packages")
    return folder / "site packages"


def test_the_wheel_holds_nothing_stray_and_the_sdist_holds_all_that_it_needs(site):
    tops = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    bundle = site / "optverify" / "bundle"
    assert tops == {"optverify", "qmamba", "tobyqa"}
    assert [path.name for path in (bundle / "results").iterdir()] == ["recorded"]
    assert (bundle / "profiles" / "slurm" / "config.yaml").exists()
    assert not [*site.rglob("__pycache__"), *site.rglob(".*")]
    wheel, sdist = (
        {file.path for file in builder(str(REPOSITORY)).recurse_included_files()}
        for builder in (WheelBuilder, SdistBuilder)
    )
    assert wheel <= sdist


def test_it_runs_anywhere_and_writes_only_under_the_current_folder(site, tmp_path):
    folder, home, environment = (tmp_path / name for name in ("mon été", "home", "my python"))
    folder.mkdir()
    home.mkdir()
    environment.symlink_to(sys.prefix)
    (folder / "mine.yaml").write_text("preset: smoke\npaper_suite: {solvers: [cubic, bfgs]}")
    before = set(site.rglob("*"))
    launch = "from optverify.launcher import main; main()"
    target = "results/smoke/paper_suite/provenance.json"
    subprocess.run(
        [environment / "bin" / "python", "-c", launch, target, "--configfile", "mine.yaml"],
        cwd=folder,
        env={"PATH": os.defpath, "HOME": home, "PYTHONPATH": site, "PYTHONDONTWRITEBYTECODE": "1"},
        check=True,
    )
    assert '"commit": "none; optverify 0.' in (folder / target).read_text("utf-8")
    assert set(site.rglob("*")) == before and not list(home.iterdir())


def test_the_manuals_study_runs_from_an_empty_folder_and_gives_its_verdicts(site, tmp_path, browse):
    manual = (REPOSITORY / "docs" / "your-own-study.md").read_text("utf-8")
    task, config = re.findall(r"```(?:python|yaml)\n(.*?)```", manual, re.S)[:2]
    assert len(task.splitlines()) <= 25 and len(config.splitlines()) <= 10
    (tmp_path / "my_task.py").write_text(task)
    (tmp_path / "study.yaml").write_text(config)
    launch = [sys.executable, "-c", "from optverify.launcher import main; main()"]
    printed = subprocess.check_output(
        [*launch, "--configfile", "study.yaml", "--config", "seeds_per_job=6"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        text=True,
        stderr=subprocess.STDOUT,
    ).splitlines()
    assert len(printed) < 20 and any(re.match(r"\d+%: \d+ of \d+ jobs", line) for line in printed)
    assert [line.split(".")[0] for line in printed[-4:-1]] == [
        "supported: tobyqa beats random",
        "supported: tobyqa beats start",
        "refuted: start beats random",
    ]
    report = tmp_path / printed[-1].removeprefix("The report is ")
    assert len(json.loads(report.with_name("claims.json").read_bytes())) == 3
    assert not re.search("Recorded|Q-Mamba|Stage 1", report.read_text("utf-8"))
    assert {path.name for path in report.parent.glob("[!.]*/")} == {"stage2", "logs"}
    page = browse(report, (390, 800))
    assert page.locator("header .verdict").all_inner_texts() == ["supported"] * 2 + ["refuted"]
    assert page.locator("img").first.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
