import importlib
import shutil
import sys
import time
from pathlib import Path

import pytest

from optverify.storage import fingerprint, inputs

HEAD = "import importlib, os, runpy, subprocess, sys\nfrom pathlib import Path\nimport numpy\n"
CACHE = Path("results", "cache")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    yield
    forget()


def forget():
    for name in ("mine", "other", "part_a", "deeper"):
        sys.modules.pop(name, None)
    importlib.invalidate_caches()
    for cached in ("_read", "_path", "_spec", "code_fingerprint"):
        getattr(fingerprint, cached).cache_clear()


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def key(module="mine"):
    forget()
    return fingerprint.code_fingerprint(module), inputs.fingerprint(CACHE, module)


def job(*modules):
    forget()
    time.sleep(0.02)  # file times tick coarsely
    path = [*sys.path]
    with inputs.watching(CACHE, modules):
        for module in modules:
            importlib.import_module(module)
    sys.path[:] = path


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("open('table.txt').read()", "table.txt"),
        ("(Path(__file__).parent / 'data' / f'{1 + 1}.txt').read_text()", "data/2.txt"),
        ("numpy.loadtxt('table.txt', str)", "table.txt"),
        ("importlib.import_module('part_' + 'a')", "part_a.py"),
        ("importlib.import_module('part_' + 'a')", "deeper.py"),
        ("__import__('part_a')", "part_a.py"),
        ("sys.path.insert(0, 'lib'); import deeper", "lib/deeper.py"),
        ("exec(open('steps.txt').read())", "steps.txt"),
        ("runpy.run_path('lib/steps.py')", "lib/steps.py"),
        ("subprocess.run(['sh', 'train.sh'])", "train.sh"),
        ("os.system('sh train.sh')", "train.sh"),
    ],
)
def test_an_edit_to_what_it_read_counts_and_can_be_undone(code, name):
    files = {"part_a.py": "import deeper", "deeper.py": ""} if "part_" in code else {}
    write({"mine.py": HEAD + code, **files, name: "x=1"})
    before = key()
    job("mine")
    assert key() == before
    write({name: "x=22"})
    assert key() != before
    write({name: "x=1"})
    assert key() == before


def test_a_file_that_appears_where_it_looked_counts():
    looks = "list(Path('data').glob('*'))\ntry: open('extra.txt')\nexcept OSError: pass"
    write({"mine.py": HEAD + looks, "data/a": ""})
    job("mine")
    keys = {key()}
    for name in ("data/b", "extra.txt"):
        write({name: ""})
        keys.add(key())
    assert len(keys) == 3


@pytest.mark.parametrize(
    "code",
    [
        "open('out.txt', 'a').write('1')",
        "Path('out.txt').write_text(Path('out.txt').read_text() + '1')",
        "open('out.txt').read(); Path('new').write_text('2'); os.rename('new', 'out.txt')",
        "os.system('echo 1 >> out.txt'); open('out.txt').read()",
        "import importlib.metadata; importlib.metadata.version('numpy'); import other",
    ],
)
def test_its_own_outputs_and_unread_files_outdate_nothing(code):
    write({"mine.py": HEAD + code, "out.txt": "", "other.py": ""})
    before = key()
    for run in range(2):
        job("mine")
        write({f"notes-{run}.txt": "", "other.py": "# a comment"})
        assert key() == before


def test_a_file_outdates_only_the_code_that_read_it():
    write({"mine.py": "open('a.txt').read()", "other.py": "open('b.txt').read()"})
    write({"a.txt": "1", "b.txt": "1"})
    job("mine", "other")
    mine, other = key("mine"), key("other")
    write({"b.txt": "22"})
    assert key("mine") == mine and key("other") != other


def test_a_module_that_another_loaded_first_counts():
    loads = HEAD + "importlib.import_module('part_' + 'a')"
    write({"mine.py": loads, "other.py": loads, "part_a.py": "x = 1"})
    job("other", "mine")
    before = key()
    write({"part_a.py": "x = 22"})
    assert key() != before


def test_results_do_not_outlive_the_notes():
    write({"mine.py": "open('a.txt').read()", "a.txt": "1"})
    job("mine")
    before = key()
    shutil.rmtree(CACHE)
    write({"a.txt": "22"})
    assert key() != before
