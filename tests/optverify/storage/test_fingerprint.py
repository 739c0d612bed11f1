from importlib import metadata

import pytest

from optverify.storage import fingerprint


@pytest.fixture
def fingerprint_of(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "SOURCE_ROOT", tmp_path)
    (tmp_path / "tobyqa").mkdir()

    def forget():
        fingerprint._read.cache_clear()
        fingerprint._path.cache_clear()
        fingerprint.code_fingerprint.cache_clear()

    def compute(**modules):
        for name, text in modules.items():
            (tmp_path / "tobyqa" / f"{name}.py").write_text(text)
        forget()
        return fingerprint.code_fingerprint("tobyqa.top")

    yield compute
    forget()


def test_only_the_meaning_of_reachable_code_counts(fingerprint_of):
    top = "def f():\n    from tobyqa import used\n"
    first = fingerprint_of(top=top, used="x = 1", unused="y = 1")
    assert fingerprint_of(used='"""Doc."""\n\nx = (1)  # why', unused="y = 2") == first
    others = {fingerprint_of(used=text) for text in ("x = 2", "x = 1.0", "x = ''", "x = None")}
    assert len(others | {first}) == 5


def test_a_library_upgrade_counts(fingerprint_of, monkeypatch):
    before = fingerprint_of(top="import numpy")
    monkeypatch.setattr(fingerprint, "_version", lambda name: "99")
    assert fingerprint_of() != before


def test_an_edit_to_plumbing_outdates_nothing(fingerprint_of, monkeypatch):
    monkeypatch.setattr(fingerprint, "PLUMBING", {"tobyqa.pipes"})
    before = fingerprint_of(top="from tobyqa.pipes import save", pipes="save = 1")
    assert fingerprint_of(pipes="import numpy\nsave = 2") == before


DIFFERENT = [
    *('f("", x)', 'f(x, "")', "f(x)", "f(None, x)", 'f(x, y="")', "f(x, y=None)", 'f(b"", x)'),
    *('x = ["", "NA"]', 'x = ["NA"]', 'x = ["NA", ""]', "x = []", "x = [[]]", "x = ()", 'x = [""]'),
    *('x = {"": a}', "x = {**a}", "x = {None: a}", "x = {**a, k: b}", "x = {k: a, **b}"),
    *("def f(*, a=1, b): pass", "def f(*, a, b=1): pass", 'def f(a=""): pass', "def f(a): pass"),
    *('def f(): return ""', "def f(): return", 'x[""]', "x[1:]", "x[:1]", "x[::1]", 'x[""::]'),
    *("x = 0", "x = False", "x = 0.0", "x = 0j", "x = '0'", "x = ...", "x = Ellipsis"),
    *("x = f'{a}'", "x = f'{a!r}'", "x = f'{a:3}'", "x = f'{a} '", "x = f'{\"\"}{a}'"),
    *(f"match x:\n case {pattern}: pass" for pattern in ("None", "True", "False", "''", "_", "0")),
    *('"""1"""\nx = __doc__', '"""2"""\nx = __doc__', "x = 0x" + "f" * 5000),
]


def test_different_code_never_shares_a_fingerprint(fingerprint_of):
    assert len({fingerprint_of(top=text) for text in DIFFERENT}) == len(DIFFERENT)


def test_a_data_file_of_ours_counts(fingerprint_of, tmp_path):
    found = set()
    for weights in ("1", "2"):
        (tmp_path / "tobyqa" / "weights.bin").write_text(weights)
        found.add(fingerprint_of(top="load(HERE / 'weights.bin')"))
    assert len(found) == 2


def test_an_upgrade_of_what_a_library_requires_counts(fingerprint_of, monkeypatch):
    before, version = fingerprint_of(top="import skopt"), fingerprint._version
    monkeypatch.setattr(fingerprint, "_version", lambda n: "99" if n == "scipy" else version(n))
    assert fingerprint_of() != before


def test_a_library_installed_from_a_folder_counts_by_its_files(tmp_path, monkeypatch):
    (tmp_path / "METADATA").write_text("Name: kit\nVersion: 0.1\n")
    (tmp_path / "direct_url.json").write_text('{"url": "file:///kit"}')
    monkeypatch.setattr(
        fingerprint, "_distributions", lambda n: [metadata.PathDistribution(tmp_path)]
    )
    found = set()
    for content in ("a", "b"):
        (tmp_path / "RECORD").write_text(f"kit/steps.py,sha256={content},5\n")
        found.add(fingerprint._version.__wrapped__("kit"))
    assert len(found) == 2
