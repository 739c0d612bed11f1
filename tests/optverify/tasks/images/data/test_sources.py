import io
import os
import tarfile

import numpy as np
import pytest
from PIL import Image

from optverify.errors import InputError
from optverify.tasks.images.data.dataset import load_dataset, save_dataset
from optverify.tasks.images.data.listing import listing_fingerprint
from optverify.tasks.images.data.sources import read_cifar10, read_digits, read_source

# All of these are a mid grey, except the transparent one, which is read as white.
PICTURES = {
    "train/cat/a.png": Image.new("RGB", (20, 9), (128, 128, 128)),
    "train/cat/b.png": Image.new("L", (3, 3), 128),
    "train/dög <b>/deep.png": Image.new("I;16", (8, 8), 128 * 257),
    "train/dög <b>/more/nested.gif": Image.new("L", (8, 30), 128).convert("P"),
    "train/owl/clear.png": Image.new("RGBA", (8, 8), (0, 0, 0, 0)),
    "test/cat/d.bmp": Image.new("L", (9, 9), 128),
    "test/dög <b>/e.pgm": Image.new("I;16", (9, 9), 128 * 257),
    "test/owl/c.tiff": Image.new("CMYK", (8, 8), (127, 127, 127, 0)),
}


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "my images"
    for name, picture in PICTURES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(root / name)
    for clutter in ("README.txt", "train/.DS_Store", "train/cat/Thumbs.db", "train/cat/._a.png"):
        (root / clutter).write_text("not a picture")
    return root


def archived(folder, mode="w:gz"):
    path = folder.with_suffix(".tar")
    with tarfile.open(path, mode) as tar:
        tar.add(folder, "./some name")
    return path


def test_mixed_sizes_and_modes_read_alike_from_a_folder_and_its_archive(folder):
    data = read_source(str(folder), 8)
    assert (data.classes, data.train_count) == (["cat", "dög <b>", "owl"], 5)
    assert data.labels.tolist() == [0, 0, 1, 1, 2, 0, 1, 2]
    assert data.images.shape == (8, 8, 8, 3)
    assert data.images.mean(axis=(1, 2, 3)).tolist() == [128, 128, 128, 128, 255, 128, 128, 128]
    assert read_source(str(archived(folder)), 8).summary().fingerprint == data.summary().fingerprint


def test_jpeg_data_are_marked(folder):
    assert "JPEG" not in read_source(str(folder), 8).description
    Image.new("RGB", (8, 8)).save(folder / "train/cat/photo.jpg")
    assert "JPEG-compressed" in read_source(str(folder), 8).description


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("train/cat/broken.jpg", "broken.jpg in .* not a readable image$"),
        ("train/x.png", "no class folder"),
    ],
)
def test_a_bad_file_is_named(folder, name, message):
    (folder / name).write_bytes(b"oops")
    with pytest.raises(InputError, match=message):
        read_source(str(folder), 8)


def test_a_test_class_that_was_never_trained_is_named(folder):
    (folder / "test/owl").rename(folder / "test/Owl")
    with pytest.raises(InputError, match="Owl"):
        read_source(str(folder), 8)


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_a_cut_archive_is_refused_not_read_in_part(folder, mode):
    path = archived(folder, mode)
    with tarfile.open(path) as tar:
        cut = tar.getmembers()[-1].offset if mode == "w" else path.stat().st_size - 60
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(InputError, match="not a readable folder, zip or tar archive"):
        read_source(str(path), 8)


@pytest.mark.parametrize(
    ("name", "link", "message"),
    [
        ("../train/cat/out.png", "", "leads outside its folder: ../train"),
        ("train/cat/../../../out.png", "", "leads outside its folder"),
        ("{folder}/train/cat/out.png", "", "leads outside its folder"),
        (
            "some name/train/cat/out.png",
            "{folder}/train/cat/a.png",
            "links to .* no file in the archive",
        ),
        ("some name/train/cat/out.png", "out.png", "links to out.png"),
    ],
)
def test_an_archive_cannot_reach_outside_its_folder(folder, name, link, message):
    path = archived(folder, "w")
    member = tarfile.TarInfo(name.format(folder=folder))
    if link:
        member.type, member.linkname = tarfile.SYMTYPE, link.format(folder=folder)
    with tarfile.open(path, "a") as tar:
        tar.addfile(member, io.BytesIO())
    with pytest.raises(InputError, match=message):
        read_source(str(path), 8)
    assert not list(folder.parent.rglob("out.png"))


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("mode", ["w:gz", "w:bz2", "w:xz"])
def test_no_changed_byte_in_a_compressed_archive_changes_the_images(folder, mode):
    path = archived(folder, mode)
    whole, expected = path.read_bytes(), read_source(str(path), 8).summary()
    refused = 0
    for place in range(0, len(whole), 23):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :])
        try:
            assert read_source(str(path), 8).summary() == expected
        except InputError:
            refused += 1
    assert refused > len(whole) / 46


def test_an_edit_that_keeps_size_and_date_is_noticed(folder):
    path = folder / "train/cat/a.png"
    before, state = listing_fingerprint(folder), path.stat()
    (folder / "train/.DS_Store").write_text("changed")
    assert listing_fingerprint(folder) == before
    while path.stat().st_ctime_ns == state.st_ctime_ns:  # file times tick coarsely
        path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))
    assert listing_fingerprint(folder) != before


def test_the_official_binary_layout(tmp_path):
    planes = np.random.default_rng(0).integers(256, size=(6, 3, 32, 32), dtype=np.uint8)
    names = [*(f"data_batch_{i}.bin" for i in range(1, 6)), "test_batch.bin"]
    files = {name: bytes([i]) + planes[i].tobytes() for i, name in enumerate(names)}
    files["batches.meta.txt"] = b"a\nb\nc\nd\ne\nf\n\n"
    with tarfile.open(tmp_path / "c.tar.gz", "w:gz") as tar:
        for name, content in reversed(files.items()):
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    data = read_cifar10(tmp_path / "c.tar.gz", 32)
    assert (data.labels.tolist(), data.train_count) == (list(range(6)), 5)
    assert data.classes == list("abcdef")
    assert data.images[4, 7, 9].tolist() == planes[4, :, 7, 9].tolist()
    assert read_cifar10(tmp_path / "c.tar.gz", 16).images.shape == (6, 16, 16, 3)


def test_a_saved_data_set_comes_back_the_same(tmp_path):
    save_dataset(read_digits(8), tmp_path)
    assert load_dataset(tmp_path).summary() == read_digits(8).summary()
