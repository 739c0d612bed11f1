"""The wheel, unpacked as pip would, and run from an empty folder."""

import os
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
