"""The data sources, each read into a Dataset of square images."""

import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from optverify.errors import InputError
from optverify.tasks.download import fetch
from optverify.tasks.images.data.damage import check_download
from optverify.tasks.images.data.dataset import Dataset
from optverify.tasks.images.data.image_files import read_image_files
from optverify.tasks.images.data.kinds import batches_of, torchvision_name
from optverify.tasks.images.data.pixels import square_pixels
from optverify.tasks.images.data.torchvision_sets import read_batches, read_named

DIGITS_TEST_COUNT = 497  # of 1,797, which leaves 1,300 for training and validation
CIFAR10_SHA256 = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"
ADVICE = (
    "To use a local copy of cifar-10-binary.tar.gz or another URL, add "
    "`--config cifar10_archive=PATH_OR_URL`; for a cifar-10-batches-py folder, or a folder or "
    "archive of image files, add `--config data=PATH`."
)


def download_cifar10(source: str, target: Path) -> None:
    fetch(source, target, CIFAR10_SHA256, ADVICE)


def read_source(
    data: str,
    size: int,
    cifar10_archive: Path | None = None,
    results: Path = Path("results"),
    data_settings: Mapping[str, Any] | None = None,
) -> Dataset:
    if data == "digits":
        return read_digits(size)
    if data == "cifar10":
        assert cifar10_archive is not None
        check_download(cifar10_archive, CIFAR10_SHA256)
        return read_cifar10(cifar10_archive, size)
    given = data_settings or {}
    if batches := batches_of(data, given):
        dataset = read_batches(*batches, size)
    elif name := torchvision_name(data):
        dataset = read_named(name, given, size, results / "cache" / "torchvision")
    else:
        dataset = read_image_files(Path(data), size, results)
    training = dataset.images[: dataset.train_count]
    if all((image == training[0]).all() for image in training):
        raise InputError(
            f"All {len(training)} training images of {data} are the same at image_size={size}, "
            "so there is nothing to learn"
        )
    return dataset


def read_digits(size: int) -> Dataset:
    from sklearn.datasets import load_digits  # slow to import, and only this source needs it

    digits = load_digits()
    order = np.random.default_rng(0).permutation(len(digits.target))
    images = _resized(np.round(digits.images[order] * 255 / 16).astype(np.uint8), size)
    return Dataset(
        images[..., None],
        digits.target[order].astype(np.int64),
        len(order) - DIGITS_TEST_COUNT,
        [str(name) for name in digits.target_names],
        "scikit-learn's digits",
    )


def read_cifar10(archive: Path, size: int) -> Dataset:
    """The official binary form: records of one label byte and three 32×32 colour planes."""
    files = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            if file := tar.extractfile(member):
                files[Path(member.name).name] = file.read()
    train = b"".join(files[f"data_batch_{batch}.bin"] for batch in range(1, 6))
    record = 1 + 3 * 32 * 32
    records = np.frombuffer(train + files["test_batch.bin"], np.uint8).reshape(-1, record)
    return Dataset(
        _resized(records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), size),
        records[:, 0].astype(np.int64),
        len(train) // record,
        files["batches.meta.txt"].decode().split(),
        "CIFAR-10 (official)",
    )


def _resized(images: np.ndarray, size: int) -> np.ndarray:
    if images.shape[1] == size:
        return np.ascontiguousarray(images)
    return np.stack([square_pixels(Image.fromarray(image), size) for image in images])
