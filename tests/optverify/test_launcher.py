import sys
import tempfile
from importlib import metadata
from pathlib import Path

import pytest

from optverify import launcher


def refusal(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["optverify", *arguments])
    with pytest.raises(SystemExit) as stop:
        launcher.main()
    return stop.value.code


def test_without_the_pipeline_extra_it_says_what_to_install(monkeypatch):
    assert not launcher.missing_libraries()
    installed = metadata.distributions
    monkeypatch.setattr(
        metadata, "distributions", lambda name: () if name == "nlopt" else installed(name=name)
    )
    assert refusal(monkeypatch).endswith(": pip install 'optverify[pipeline]'")


def test_a_disk_that_is_already_full_is_one_line(monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda dir: Path("/dev/full").open("wb"))  # noqa: SIM115
    assert "No space left on device. Make room" in refusal(monkeypatch)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--configfile", "absent.yaml"], "config file absent.yaml: No such file"),
        (["--configfile=notepad.yaml"], "notepad.yaml is not UTF-8"),
        (["-C", "trials=5", "qmamba.alg0.seeds=[1]"], "write 'qmamba={alg0: {seeds: [1]}}'"),
        (["--config", "results=a.b", "stage1"], "not 'stage1'. A target goes before --config"),
    ],
)
def test_a_slip_in_giving_the_config_is_one_line(monkeypatch, tmp_path, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notepad.yaml").write_text("preset: smoke", "utf-16")
    (line,) = refusal(monkeypatch, "--cores", "1", *arguments).splitlines()
    assert message in line
