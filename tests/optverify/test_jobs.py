"""Jobs are processes of their own, as in the workflow. The test plays the part of Snakemake."""

import subprocess
import sys

import pytest

from optverify.errors import InputError
from optverify.storage.run_lock import REPLACED, TICKET, begin_run

BEGIN = "import os, pathlib, optverify.storage.run_lock as r; r.begin_run(pathlib.Path('.'))"


@pytest.fixture
def job(tmp_path, monkeypatch):
    """Starts jobs of a run whose parent is already gone."""
    command = [sys.executable, "-c", f"{BEGIN}; print(os.environ[r.TICKET], end='')"]
    monkeypatch.setenv(TICKET, subprocess.check_output(command, cwd=tmp_path, text=True))

    def start(work, log="job.log"):
        script = f"from optverify.jobs import logged\nwith logged({log!r}): {work}"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-uc", script]
        return subprocess.Popen(command, cwd=tmp_path, text=True, **pipes)

    return start


def test_a_new_run_stops_the_jobs_of_a_killed_one_before_it_begins(job, tmp_path):
    running = job("print('working'); input(); open('output', 'w')")
    assert running.stdout.readline() == "working\n"
    subprocess.run([sys.executable, "-c", BEGIN], cwd=tmp_path, check=True)
    queued = job("open('output', 'w')")
    for old in (running, queued):
        assert old.communicate("go on\n")[1] == f"{REPLACED}\n" and old.returncode == 1
    assert not (tmp_path / "output").exists()


def test_a_second_run_is_refused_and_leaves_the_firsts_jobs_alone(job, tmp_path):
    begin_run(tmp_path)
    with pytest.raises(InputError, match="Another run is writing"):
        begin_run(tmp_path)
    assert job("print('done')").communicate() == ("done\n", "")


def test_a_full_disk_is_one_line_even_if_the_log_is_on_it(job):
    process = job("open('/dev/full', 'wb', 0).write(b'table')", log="/dev/full")
    (line,) = process.communicate()[1].splitlines()
    assert "No space left on device. Make room" in line and process.returncode == 1
