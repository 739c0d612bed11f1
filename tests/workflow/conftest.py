import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

REPOSITORY = Path(__file__).parents[2]
sys.path.insert(0, str(REPOSITORY))  # for benchmarks/, which is not installed


class Clone:
    """A private copy of the project, whose code a test may edit."""

    def __init__(self, root):
        self.root, self.out = root, root / "results" / "smoke"
        for name in ("src", "workflow", "config", "results/recorded"):
            shutil.copytree(REPOSITORY / name, root / name)
        (root / "docs").mkdir()
        for name in ("Snakefile", "profiles", "docs/departures.md"):
            shutil.copy(REPOSITORY / name, root / name, follow_symlinks=False)

    def start(self, *arguments, config=(), output=subprocess.PIPE, **variables):
        command = [sys.executable, "-m", "snakemake", *arguments]
        return subprocess.Popen(
            [*command, "--config", "preset=smoke", *config],
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": str(self.root / "src"), **variables},
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, succeeds=True, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def edit(self, name, old, new):
        path = self.root / "src" / name
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")

    def trainings(self):
        """Each cached training, with the moment at which it was written."""
        entries = (self.root / "results" / "cache" / "trainings").rglob("[!.]*.json")
        return {path.name: path.stat().st_mtime_ns for path in entries}

    def report(self):
        return (self.out / "report.html").read_text("utf-8")

    def table(self, name):
        table = pd.read_csv(self.out / "stage2" / f"{name}.csv")
        return table.drop(columns=[column for column in table if "seconds" in column])


@pytest.fixture(scope="session")
def new_clone(tmp_path_factory):
    return lambda: Clone(tmp_path_factory.mktemp("clone"))


@pytest.fixture
def browse():
    """Opens a file in a real browser, which must ask for nothing else and meet no error."""
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs chromium on the PATH")
    requests, problems = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def browse(path, size, scheme="light"):
            viewport = dict(zip(("width", "height"), size, strict=True))
            page = browser.new_page(viewport=viewport, color_scheme=scheme)
            page.on("request", lambda request: requests.append(request.url))
            for event in ("requestfailed", "console", "pageerror"):
                page.on(event, lambda problem: problems.append(problem))
            page.goto(path.as_uri())
            return page

        yield browse
    assert not problems and len([url for url in requests if not url.startswith("data:")]) == 1
