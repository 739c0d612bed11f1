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
