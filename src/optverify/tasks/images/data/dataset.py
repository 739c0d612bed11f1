"""A labelled image set in memory and on disk."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from optverify.errors import InputError
from optverify.storage.files import read_json, replacing, write_json

MOST_PIXEL_BYTES = 8 * 2**30  # the whole set is held in memory by every job
TEST_SHARE = 0.2  # of each class, where a data set has no test images of its own


@dataclass(frozen=True)
class DataSummary:
    """What can be said of a data set without loading its images."""

    description: str
    classes: list[str]
    train_count: int
    test_count: int
    fingerprint: str  # of the pixels and labels


@dataclass(frozen=True)
class Dataset:
    """Training images first, then test images."""

    images: NDArray[np.uint8]  # image, row, column, channel
    labels: NDArray[np.int64]
    train_count: int
    classes: list[str]
    description: str

    def summary(self) -> DataSummary:
        content = hashlib.sha256(repr((self.images.shape, self.train_count)).encode())
        content.update(np.ascontiguousarray(self.images).data)
        content.update(self.labels.tobytes())
        test_count = len(self.labels) - self.train_count
        return DataSummary(
            self.description, self.classes, self.train_count, test_count, content.hexdigest()[:20]
        )


def check_size(count: int, size: int, source: str) -> None:
    if count * size * size * 3 > MOST_PIXEL_BYTES:
        raise InputError(f"{source} has {count:,} images: more than 8 GiB at image_size={size}")


def with_test_held_out(dataset: Dataset) -> Dataset:
    """The same images for every seed, as a test folder would be."""
    rng, test = np.random.default_rng(0), np.zeros(len(dataset.labels), bool)
    for label, name in enumerate(dataset.classes):
        rows = np.flatnonzero(dataset.labels == label)
        if len(rows) < 2:
            raise InputError(
                f"{dataset.description} has no test images, and the class {name!r} has too few "
                "images to hold one out"
            )
        test[rng.choice(rows, max(1, round(TEST_SHARE * len(rows))), replace=False)] = True
    order = np.argsort(test, kind="stable")
    return Dataset(
        dataset.images[order],
        dataset.labels[order],
        int((~test).sum()),
        dataset.classes,
        f"{dataset.description}, a fifth held out for testing",
    )


def save_dataset(dataset: Dataset, folder: Path) -> None:
    with replacing(folder / "images.npz") as scratch:
        np.savez(scratch, images=dataset.images, labels=dataset.labels)
    write_json(folder / "summary.json", vars(dataset.summary()))


def load_summary(folder: Path) -> DataSummary:
    return DataSummary(**read_json(folder / "summary.json"))


def load_dataset(folder: Path) -> Dataset:
    summary = load_summary(folder)
    with np.load(folder / "images.npz") as arrays:
        images, labels = arrays["images"], arrays["labels"]
    return Dataset(images, labels, summary.train_count, summary.classes, summary.description)
