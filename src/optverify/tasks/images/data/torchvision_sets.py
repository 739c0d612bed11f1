"""torchvision's data sets: by name, or from the folder of batches that it leaves for CIFAR."""

import inspect
import pickle
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pydantic import TypeAdapter

from optverify.config.messages import did_you_mean
from optverify.errors import InputError
from optverify.storage.files import is_disk_full
from optverify.tasks.images.data.dataset import Dataset, check_size, with_test_held_out
from optverify.tasks.images.data.pixels import as_rgb, square_pixels

ARRAY_MAKERS = {"_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar"}


def dataset_class(name: str) -> type:
    from torchvision import datasets  # takes seconds, with torch

    known = {each.lower(): each for each in datasets.__all__ if each[0].isupper()}
    plain = name.lower()
    if plain not in known:
        hint = did_you_mean(plain, known) or "; torchvision.datasets has the names"
        raise InputError(f"torchvision has no data set {name!r}{hint}")
    kind: type = getattr(datasets, known[plain])
    return kind


def keywords(kind: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """The config's text, in the types of the constructor's defaults."""
    parameters = inspect.signature(kind).parameters
    typed = {}
    for name, value in given.items():
        if name not in parameters or name in ("train", "download") or "transform" in name:
            raise InputError(f"{kind.__name__} takes no setting {name!r} here")
        default = parameters[name].default
        form: Any = tuple[int, ...] if isinstance(default, tuple) else type(default)
        try:
            exact = isinstance(default, int | float | tuple)
            typed[name] = TypeAdapter(form).validate_python(value) if exact else value
        except ValueError:
            raise InputError(f"{name} should be like {default!r}, not {value!r}") from None
    return typed


def read_named(name: str, given: Mapping[str, Any], size: int, downloads: Path) -> Dataset:
    """A `root` of the user's is only read. Without one, the set is fetched into `downloads`."""
    from torchvision.datasets import MNIST

    kind = dataset_class(name)
    accepted = {*inspect.signature(kind).parameters}
    accepted |= {"train", "download"} if issubclass(kind, MNIST) else set()
    usual = {"root": str(downloads), "download": "root" not in given}
    arguments = {key: usual[key] for key in usual.keys() & accepted} | keywords(kind, given)
    tests: list[dict[str, Any]] = []
    if "train" in accepted:
        tests = [{"train": False}]
    elif "split" in accepted:
        tests = [{"split": each} for each in ("test", "val") if each != arguments.get("split")]
    try:
        parts = [kind(**arguments)]
        for test in tests:
            try:
                part = kind(**arguments | test)
            except ValueError:  # it has no such split
                continue
            if isinstance(part[0][1], Integral):  # some keep their test labels secret
                parts.append(part)
                break
        return _gathered(parts, size, f"torchvision's {kind.__name__}")
    except (OSError, RuntimeError, TypeError, ValueError, ImportError) as error:
        if is_disk_full(error) or isinstance(error, InputError):
            raise
        raise InputError(
            f"torchvision could not read {kind.__name__} in {arguments.get('root')}: {error}\n"
            "`data_settings: {root: FOLDER}` names a copy that you have; without it, the set is "
            "downloaded."
        ) from error


def read_batches(name: str, folder: Path, size: int) -> Dataset:
    """torchvision takes only the official files. A copy is taken too, if it holds only data."""
    from torchvision.datasets.utils import check_integrity

    kind: Any = dataset_class(name)
    sums = dict([*kind.train_list, *kind.test_list, (kind.meta["filename"], kind.meta["md5"])])
    altered = [file for file, md5 in sums.items() if not check_integrity(folder / file, md5)]
    unchecked = {
        "base_folder": "",
        "train_list": [[file, None] for file, _ in kind.train_list],
        "test_list": [[file, None] for file, _ in kind.test_list],
        "meta": kind.meta | {"md5": None},
    }
    place = folder
    try:
        for place in (folder / file for file in altered):
            with place.open("rb") as content:
                _DataUnpickler(content, encoding="latin1").load()
        place = folder
        parts = [type(name, (kind,), unchecked)(folder, train) for train in (True, False)]
        if any(len(part.data) != len(part.targets) for part in parts):
            raise ValueError("its images and labels differ in number")
        origin = "a copy that differs from the official files" if altered else "official"
        return _gathered(parts, size, f"{name.replace('R1', 'R-1')} ({origin})")
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(f"{place} cannot be read as {name} batches: {error!r}") from error


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        arrays = module.partition(".")[0] == "numpy" and name in ARRAY_MAKERS
        if not arrays and (module, name) != ("_codecs", "encode"):
            raise pickle.UnpicklingError(f"it would run {module}.{name}")
        return super().find_class(module, name)


def _gathered(parts: list[Any], size: int, description: str) -> Dataset:
    check_size(sum(map(len, parts)), size, description)
    squares, targets = [], []
    for item in (part[row] for part in parts for row in range(len(part))):
        if not (
            len(item) == 2 and isinstance(item[0], Image.Image) and isinstance(item[1], Integral)
        ):
            raise InputError(f"{description} does not give one class for each image")
        image = item[0] if item[0].mode == "L" else as_rgb(item[0])
        squares.append(np.atleast_3d(square_pixels(image, size)))
        targets.append(int(item[1]))
    shape = (size, size, max(square.shape[2] for square in squares))
    present, labels = np.unique(targets, return_inverse=True)
    names = dict(enumerate(getattr(parts[0], "classes", ())))
    dataset = Dataset(
        np.stack([np.broadcast_to(square, shape) for square in squares]),
        labels.astype(np.int64),
        len(parts[0]),
        [str(names.get(number, number)) for number in present],
        description,
    )
    return dataset if len(parts) > 1 else with_test_held_out(dataset)
