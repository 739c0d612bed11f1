"""What the key `data` names, found out without reading any image."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from optverify.errors import InputError
from optverify.tasks.images.data.listing import files_fingerprint, listing_fingerprint, names_under

NAMED_DATA = ("digits", "cifar10")
TORCHVISION = "torchvision:"
# torchvision's name for a set, its folder, and a file by which that is known under another name
BATCHES = (
    ("CIFAR10", "cifar-10-batches-py", "batches.meta"),
    ("CIFAR100", "cifar-100-python", "meta"),
)


def torchvision_name(data: str) -> str | None:
    """In lower case, with no hyphen or underscore."""
    return _letters(data.removeprefix(TORCHVISION)) if data.startswith(TORCHVISION) else None


def batches_of(data: str, given: Mapping[str, Any]) -> tuple[str, Path] | None:
    """The set and the folder, if the user has CIFAR in pickled batches."""
    named = torchvision_name(data)
    place = given.get("root") if named else data
    if place is None or (named is None and Path(place, "train").is_dir()):
        return None
    for name, folder, sign in BATCHES:
        for path in (Path(place).expanduser(), Path(place, folder).expanduser()):
            if named in (None, name.lower()) and (path / sign).is_file():
                return name, path
    return None


def source_state(data: str, given: Mapping[str, Any], results: Path) -> str | None:
    """Changes with the user's files. What is downloaded is fixed by its checksum."""
    named = torchvision_name(data)
    if data in NAMED_DATA or (named and "root" not in given):
        return None
    if batches := batches_of(data, given):
        return files_fingerprint(map(str, sorted(batches[1].iterdir())))
    if named is None:
        return listing_fingerprint(Path(data), results)
    root = Path(given["root"]).expanduser()  # often the home of many sets
    own = [path for path in root.iterdir() if path.is_dir() and _letters(path.name) == named]
    files = (
        Path(folder, *name) for folder in own or [root] for name in names_under(folder, results)
    )
    return files_fingerprint(map(str, files))


def data_problems(data: str, given: Mapping[str, Any]) -> Iterator[str]:
    if not data.startswith(TORCHVISION):
        if given:
            yield f"data_settings is only for {TORCHVISION}NAME"
        if data not in NAMED_DATA and not Path(data).exists():
            yield (
                f"data: {data!r} is not digits, cifar10, {TORCHVISION}NAME, or a folder or file "
                "that exists"
            )
        return
    from optverify.tasks.images.data.torchvision_sets import dataset_class, keywords

    try:
        keywords(dataset_class(_letters(data.removeprefix(TORCHVISION))), given)
    except InputError as error:
        yield f"data: {error}"
    if "root" in given and not Path(str(given["root"])).expanduser().is_dir():
        yield f"data_settings.root: there is no folder {given['root']}"


def _letters(name: str) -> str:
    return re.sub("[-_]", "", name.lower())
