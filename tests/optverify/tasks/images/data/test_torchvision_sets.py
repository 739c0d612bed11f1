import gzip
import hashlib
import pickle
import struct
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from torchvision import datasets

from optverify.errors import InputError
from optverify.tasks.images.data.kinds import data_problems, source_state
from optverify.tasks.images.data.sources import read_source

PIXELS = np.random.default_rng(0).integers(256, size=(12, 32, 32, 3), dtype=np.uint8)
LABELS = np.arange(12) % 2


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def state(data, **given):
    return source_state(data, given, Path("results"))


def read(data, **given):
    return read_source(data, 32, data_settings=given)


def batches(folder):
    Path(folder).mkdir(parents=True)
    planes = PIXELS.transpose(0, 3, 1, 2).reshape(6, 2, -1)
    for name, data in zip(
        [*(f"data_batch_{i}" for i in range(1, 6)), "test_batch"], planes, strict=True
    ):
        Path(folder, name).write_bytes(pickle.dumps({"data": data, "labels": [0, 1]}, protocol=2))
    Path(folder, "batches.meta").write_bytes(pickle.dumps({"label_names": ["cat", "dog"]}))


def mnist(folder):
    Path(folder).mkdir(parents=True)
    for part, rows in (("train", slice(10)), ("t10k", slice(10, 12))):
        images, labels = PIXELS[rows, ..., 0], LABELS[rows].astype(np.uint8)
        for kind, array in (("images-idx3", images), ("labels-idx1", labels)):
            head = struct.pack(f">{1 + array.ndim}I", 0x800 + array.ndim, *array.shape)
            Path(folder, f"{part}-{kind}-ubyte").write_bytes(head + array.tobytes())


def assert_whole(data, channels=3):
    assert data.train_count == 10 and data.labels.tolist() == LABELS.tolist()
    np.testing.assert_array_equal(data.images, PIXELS[..., :channels])


def test_cifar_batches_by_their_folder_its_parent_or_their_name():
    batches("data/cifar-10-batches-py")
    named = read("torchvision:cifar-10", root="data")
    for data in (read("data/cifar-10-batches-py"), read("data"), named):
        assert_whole(data)
        assert data.classes == ["cat", "dog"] and "differs from the official" in data.description
    before = state("data")
    Path("data/cifar-10-batches-py/test_batch").write_bytes(b"cut")
    assert state("data") != before
    with pytest.raises(InputError, match="test_batch cannot be read"):
        read("data")


def test_a_batch_that_would_run_code_is_refused():
    class Marker:
        def __reduce__(self):
            return open, ("ran", "w")

    batches("data")
    Path("data/data_batch_2").write_bytes(pickle.dumps(Marker()))
    with pytest.raises(InputError, match=r"data_batch_2 .* would run .*open"):
        read("data")
    assert not Path("ran").exists()


def test_a_copy_is_read_in_place_and_watched():
    mnist("mine/FashionMNIST/raw")
    given = {"data": "torchvision:fashion_mnist", "root": "mine"}
    before, data = state(**given), read(**given)
    assert_whole(data, channels=1)
    assert data.classes == ["T-shirt/top", "Trouser"] and not Path("results").exists()
    Path("mine/unrelated.txt").write_text("")
    assert state(**given) == before
    Path("mine/FashionMNIST/raw/t10k-labels-idx1-ubyte").unlink()
    assert state(**given) != before
    with pytest.raises(InputError, match="could not read FashionMNIST in mine"):
        read(**given)


def test_with_no_root_it_is_downloaded_into_the_cache(monkeypatch):
    mnist("served")
    packed = {f"{f.name}.gz": gzip.compress(f.read_bytes()) for f in Path("served").iterdir()}
    for name, content in packed.items():
        Path("served", name).write_bytes(content)
    sums = [(name, hashlib.md5(content).hexdigest()) for name, content in packed.items()]
    handler = partial(SimpleHTTPRequestHandler, directory="served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(datasets.MNIST, "mirrors", [f"http://127.0.0.1:{server.server_port}/"])
        monkeypatch.setattr(datasets.MNIST, "resources", sums)
        assert_whole(read("torchvision:MNIST"), channels=1)
        server.shutdown()
    assert Path("results/cache/torchvision/MNIST").is_dir()


def test_a_set_with_named_splits(monkeypatch):
    for split, rows in (("train", slice(10)), ("test", slice(10, 12))):
        savemat(
            f"{split}_32x32.mat", {"X": np.moveaxis(PIXELS[rows], 0, 3), "y": LABELS[rows, None]}
        )
    monkeypatch.setattr(datasets.SVHN, "_check_integrity", lambda self: True)
    assert_whole(read("torchvision:SVHN", root="."))


def test_a_set_with_no_test_part_has_a_fifth_held_out():
    for number, image in enumerate(PIXELS):
        path = Path("eurosat/2750", "ab"[number % 2], f"{number}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    data = read("torchvision:EuroSAT", root=".")
    assert (data.classes, data.train_count, data.labels[10:].tolist()) == (["a", "b"], 10, [0, 1])
    fake = read("torchvision:FakeData", size="20", image_size=["3", "9", "9"], num_classes="2")
    assert fake.images.shape == (20, 32, 32, 3)


@pytest.mark.parametrize(
    ("data", "given", "problem"),
    [
        ("torchvision:MNSIT", {}, "no data set 'mnsit'; did you mean mnist"),
        ("torchvision:MNIST", {"rot": "."}, "takes no setting 'rot'"),
        ("torchvision:FakeData", {"size": "many"}, "size should be like 1000"),
        ("torchvision:MNIST", {"root": "absent"}, "root: there is no folder"),
        ("digits", {"root": "."}, "only for torchvision"),
        ("MNIST", {}, "torchvision:NAME"),
    ],
)
def test_a_slip_is_named_before_any_job(data, given, problem):
    (found,) = data_problems(data, given)
    assert problem in found
