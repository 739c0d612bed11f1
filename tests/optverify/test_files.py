import errno
import os
import time

import pytest

from optverify.errors import InputError
from optverify.files import SCRATCH, read_json, remove_scratch, write_json


def test_a_full_disk_keeps_the_old_file_and_names_it(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "table.json"
    write_json(path, "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left on device: '.*/table.json'"):
        write_json(path, "new")
    assert read_json(path) == "old" and list(tmp_path.iterdir()) == [path]


def test_only_idle_scratch_files_are_removed(tmp_path):
    (tmp_path / "deep").mkdir()
    idle, busy, own = (tmp_path / "deep" / n for n in (f"{SCRATCH}1", f"{SCRATCH}2", ".notes"))
    for path, age in ((idle, 200), (busy, 0), (own, 200)):
        path.touch()
        os.utime(path, (time.time() - age,) * 2)
    remove_scratch(tmp_path, idle_seconds=100)
    assert set((tmp_path / "deep").iterdir()) == {busy, own}


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "job.json").write_text('{"tables": [')
    with pytest.raises(InputError, match=r"job.json is damaged"):
        read_json(tmp_path / "job.json")
