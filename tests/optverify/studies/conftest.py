import importlib
import sys
from pathlib import Path

import pytest

from optverify.config.resolve import resolve
from optverify.storage import fingerprint
from optverify.storage.syntax import read_source
from optverify.studies import chain
from optverify.studies.stage2.study import Stage2
from optverify.tasks.images.data.dataset import save_dataset
from optverify.tasks.images.data.sources import read_digits

PRESETS = Path(__file__).parents[3] / "config" / "presets"
SOURCES = {}
TINY = {"trials": 6, "checkpoints": [3], "methods": ["random", "start"], "monotone_methods": []}


@pytest.fixture
def configure(tmp_path):
    """Stage 2, so small that a training takes milliseconds, with its data read."""

    def configure(results="results", **changes):
        usual = {"preset": "smoke", "seeds": [0], "results": str(tmp_path / results)} | TINY
        usual |= {} if "task" in changes else {"training": {"steps": 2}}
        study = Stage2.configured(resolve(usual | changes, PRESETS)[0])
        for file in study.needs.inputs[:1]:
            save_dataset(read_digits(8), (study.cache / file).parent)
        return study

    return configure


@pytest.fixture(scope="session")
def carry_out():
    """The chain of rules, in this process."""

    def carry_out(study, analyse=True):
        files = [study.folder / "jobs" / f"{name}.json" for name in study.jobs]
        for job, file in zip(study.jobs.values(), files, strict=True):
            chain.run(study, job.work, file)
        chain.gather(study, files)
        if analyse:
            chain.analyse(study)
        return study

    return carry_out


def read_ours_once(path, within):
    if path not in SOURCES or not path.is_relative_to(fingerprint.SOURCE_ROOT):
        SOURCES[path] = read_source(path, within)
    return SOURCES[path]


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Saves files in the working folder, and forgets their old code as a new process would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(fingerprint, "read_source", read_ours_once)

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text, "utf-8")
        for name in ("mine", "my_rival", "odd", "kit", "kit.search", "kit.steps"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        for cached in (fingerprint._read, fingerprint._path, fingerprint._spec):
            cached.cache_clear()
        fingerprint.code_fingerprint.cache_clear()

    yield write
    write({})
