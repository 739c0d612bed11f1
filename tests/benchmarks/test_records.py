import sys

import pytest

from benchmarks import records


def test_every_record_has_its_command():
    kept = {path.parent.name for path in records.ROOT.glob("results/recorded/*/provenance.json")}
    assert set(records.known(None, None)) == kept


def test_the_cost_comes_first_and_a_failure_stops_only_its_own_record(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["records", "short-runs", "gpu", "digits"])
    monkeypatch.setattr(records, "why_no_gpu", lambda: "there is no GPU")
    monkeypatch.setattr(
        records.subprocess, "call", lambda line, cwd: print(line[-1]) or "short-runs" in line[-1]
    )
    with pytest.raises(SystemExit, match=r"failed: short-runs$"):
        records.main()
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].endswith("stays, as there is no GPU") and "core-hours" in lines[3]
    assert lines[4:] == [f"config/records/{name}.yaml" for name in ("short-runs", "digits")]
