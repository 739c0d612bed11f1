import errno
import os

import pytest

from optverify.errors import InputError
from optverify.storage.files import read_json, remove_scratch, replacing, write_json
from optverify.storage.run_lock import TICKET


def test_a_full_disk_keeps_the_old_file_and_names_it(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "table.json"
    write_json(path, "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left on device: '.*/table.json'"):
        write_json(path, "new")
    assert read_json(path) == "old" and list(tmp_path.iterdir()) == [path]


def test_a_run_removes_the_scratch_files_of_its_own_preset_only(tmp_path, monkeypatch):
    def join(preset):
        monkeypatch.setenv(TICKET, f"results/{preset}/.locks/ticket")

    writers, scratch = {}, {}
    for preset in ("cpu", "cifar-cpu"):
        join(preset)
        writers[preset] = replacing(tmp_path / "cache" / "entry.json")
        scratch[preset] = writers[preset].__enter__()
        scratch[preset].touch()
    join("cpu")
    remove_scratch(tmp_path)
    assert list((tmp_path / "cache").iterdir()) == [scratch["cifar-cpu"]]


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "job.json").write_text('{"tables": [')
    with pytest.raises(InputError, match=r"job.json is damaged"):
        read_json(tmp_path / "job.json")
