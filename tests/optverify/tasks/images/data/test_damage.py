import numpy as np
import pytest

from optverify.errors import InputError
from optverify.tasks.images.data.damage import check_dataset
from optverify.tasks.images.data.dataset import Dataset, save_dataset
from optverify.tasks.images.data.sources import read_source

DAMAGE = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "one bit": lambda content: content.replace(b"\7\7", b"\7\6", 1).replace(b": 2", b": 3", 1),
    "wrong shape": lambda content: b"[1, 2]",
}


@pytest.mark.parametrize("name", ["images.npz", "summary.json"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_data_set_is_removed_with_one_message(tmp_path, name, damage):
    folder, images = tmp_path / "data", np.full((4, 8, 8, 1), 7, np.uint8)
    save_dataset(Dataset(images, np.array([0, 1, 0, 1]), 2, ["cat", "dog"], "pets"), folder)
    check_dataset(folder)
    (folder / name).write_bytes(DAMAGE[damage]((folder / name).read_bytes()))
    with pytest.raises(InputError, match="was damaged and has been removed"):
        check_dataset(folder)
    assert not folder.exists()


def test_a_download_that_was_damaged_later_is_removed(tmp_path):
    archive = tmp_path / "cifar-10-binary.tar.gz"
    archive.write_bytes(b"\x1f\x8b and then nothing")
    with pytest.raises(InputError, match="was damaged"):
        read_source("cifar10", 32, archive)
    assert not archive.exists()
