import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from optverify.errors import InputError
from optverify.tasks.images.data.listing import listing_fingerprint
from optverify.tasks.images.data.sources import read_source

PIXELS = np.random.default_rng(0).integers(256, size=(20, 8, 8, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(root, train="train", test="test", write=None, classes=("cat", "dog")):
    """Of 20 images, the first 16 are for training."""
    for number in range(20):
        label = classes[number // 8 if number < 16 else (number - 16) // 2]
        path = Path(root, train if number < 16 else test, label, f"{number:02}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        write(number, path) if write else Image.fromarray(PIXELS[number]).save(path)
    return root


def stray(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8)).save(name, "PNG")


def read(path):
    return read_source(str(path), 8, results=Path("results"))


def assert_clean(path):
    data = read(path)
    assert (data.classes, data.train_count) == (["cat", "dog"], 16)
    assert data.labels.tolist() == [0] * 8 + [1] * 8 + [0, 0, 1, 1]
    np.testing.assert_array_equal(data.images, PIXELS)


@pytest.mark.parametrize("root", ["set", "set/wrapped"])
@pytest.mark.parametrize(
    ("train", "test"), [("train", "test"), ("Train", "val"), ("training", "Validation")]
)
def test_splits_by_any_usual_name_and_nothing_beside_them(root, train, test):
    save(root, train, test)
    stray(f"{root}/old/test/cat/a.png", f"{root}/old/train/owl/a.png", "set/cover.png")
    Path(root, train, "notes.txt").write_text("")
    assert_clean("set")
    assert_clean(shutil.make_archive("zipped", "zip", ".", "set"))


def test_test_comes_before_val_unless_it_has_no_classes():
    stray("a/val/cat/x.png", "b/test/unlabelled.png")
    assert_clean(save("a"))
    assert_clean(save("b", test="val"))


def test_a_zip_from_windows_or_a_mac():
    save("set")
    with zipfile.ZipFile("set.ZIP", "w") as archive:
        for path in Path("set").rglob("*.png"):
            archive.writestr("\\".join(path.parts), path.read_bytes())
            archive.writestr(f"__MACOSX/{path}", "")
    assert_clean("set.ZIP")
    whole = Path("set.ZIP").read_bytes()
    for damaged in (whole[:-30], whole[:150] + b"?" + whole[151:]):
        Path("set.ZIP").write_bytes(damaged)
        with pytest.raises(InputError, match="not a readable folder, zip or tar archive"):
            read("set.ZIP")


@pytest.mark.parametrize("split", [".", "train", "wrapped/twice"])
@pytest.mark.parametrize("classes", [("cat", "dog"), ("car", "train")])
def test_with_no_test_folder_a_fifth_of_each_class_is_held_out(split, classes):
    save("set", split, split, classes=classes)
    stray("set/old/test/cat/a.png", "set/cover.png")
    data = read("set")
    assert (data.classes, data.labels[data.train_count :].tolist()) == ([*classes], [0, 0, 1, 1])
    numbers = [(image == PIXELS).all(axis=(1, 2, 3)).argmax() for image in data.images]
    assert sorted(numbers) == list(range(20))
    assert [int(8 <= number < 16 or number >= 18) for number in numbers] == data.labels.tolist()
    assert (
        read(shutil.make_archive("zipped", "zip", "set")).summary().fingerprint
        == data.summary().fingerprint
    )


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train/a/1.png", "train/b/1.png", "test/a/1.png"], r"no test images: \['b'\]"),
        (["x/train/a/1.png", "y/train/a/1.png"], "several data sets, in x and y"),
        (["a/1.png", "a/2.png", "b/1.png"], "class 'b' has too few"),
        (["a/1.png", "a/2.png"], "only the class 'a'"),
        (["a/1.png", "b/1.png", "old/train/a/1.png"], "in old and its own class folders"),
        (["1.png"], "no class of training images"),
        (["test/a/1.png", "test/b/1.png"], "no class of training images"),
        (["train/a/1.png", "train/b/1.png", "test/1.png"], "test/1.png in set is in no class"),
        (["a/1.png", "a/2.png", "b/1.png", "b/2.png"], "All 2 training images of set are the same"),
    ],
)
def test_what_cannot_be_read_is_named(names, message):
    stray(*(f"set/{name}" for name in names))
    with pytest.raises(InputError, match=message):
        read("set")


@pytest.mark.parametrize("splits", [("train", "test"), (".", ".")])
def test_the_working_folder_as_data_stays_up_to_date(splits):
    save(".", *splits)
    Path("circle").symlink_to(".")
    before, data = listing_fingerprint(Path(), Path("results")), read(".").summary()
    stray("results/smoke/figure.png", ".snakemake/log/a.png", "plot.png")
    Path("notes").mkdir()
    Path("notes", "run.log").write_text("")
    assert listing_fingerprint(Path(), Path("results")) == before and read(".").summary() == data
    stray(f"{splits[0]}/cat/new.png")
    assert listing_fingerprint(Path(), Path("results")) != before


def png(values, path):
    """Pillow writes no 16-bit colour."""

    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    kind = {1: 0, 2: 4, 3: 2, 4: 6}[values.shape[2]]
    head = chunk(b"IHDR" + struct.pack(">IIBBBBB", 8, 8, 16, kind, 0, 0, 0))
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")
    )


def tiff(values, path):
    content = zlib.compress(values.astype("<u2").tobytes())
    tags = {256: 8, 257: 8, 258: 16, 259: 8, 262: 2, 273: 8, 277: 3, 279: len(content)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    head = b"II*\0" + struct.pack("<I", 8 + len(content))
    path.write_bytes(head + content + struct.pack("<H", len(tags)) + entries + bytes(4))


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize(("write", "channels"), [(png, 1), (png, 2), (png, 3), (png, 4), (tiff, 3)])
def test_sixteen_bit_files_keep_their_contrast_whatever_part_they_use(bits, write, channels):
    colour = (
        PIXELS[..., : 3 if channels > 2 else 1] // np.array([2] + [1] * 19)[:, None, None, None]
    )
    opaque = np.full((20, 8, 8, 1 - channels % 2), 65535)
    values = np.concatenate([colour << bits - 8, opaque], axis=3)
    data = read(save("set", write=lambda number, path: write(values[number], path)))
    np.testing.assert_array_equal(data.images, np.broadcast_to(colour, PIXELS.shape))


@pytest.mark.parametrize("floor", [0, 29_000])
def test_so_does_a_narrow_band_with_a_hot_pixel(floor):
    values = floor + 2 * PIXELS[..., :1].astype(int)
    values[3, 4, 4] = 65535
    data = read(save("set", write=lambda number, path: png(values[number], path)))
    assert np.abs(data.images[..., 0].astype(int) - PIXELS[..., 0])[4:].max() <= 1
