import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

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

    def table(self, name):
        table = pd.read_csv(self.out / "stage2" / f"{name}.csv")
        return table.drop(columns=[column for column in table if "seconds" in column])


@pytest.fixture(scope="session")
def new_clone(tmp_path_factory):
    return lambda: Clone(tmp_path_factory.mktemp("clone"))
