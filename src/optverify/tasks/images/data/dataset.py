"""A labelled image set in memory and on disk."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from optverify.storage.files import read_json, replacing, write_json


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
