"""Which of a user's files are training and test images, and of which class, by their names."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from optverify.errors import InputError

TRAIN = ("train", "training")
TEST = ("test", "testing", "val", "valid", "validation")  # the first that is there
LAYOUT = "train/<class>/<image> and test/<class>/<image>, or just <class>/<image>"
# Only to tell a class from another folder. Within a class, every file must be an image.
PICTURES = {
    *(".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm"),
    *(".ppm", ".tga", ".tif", ".tiff", ".webp"),
}

Name = tuple[str, ...]  # the parts of a path


class Place(NamedTuple):
    test: bool
    label: str
    name: str


def places(names: Iterable[Name], source: str) -> dict[Name, Place]:
    """Files that belong to no class are left out. With no test folder, all are for training."""
    listed = list(names)
    root = _split_root(listed, source)
    found = _by_class(listed) if root is None else _by_split(listed, root, source)
    train, test = ({p.label for p in found.values() if p.test == kind} for kind in (False, True))
    if len(train) < 2:
        seen = f"only the class {train.pop()!r}" if train else "no class of training images"
        raise InputError(f"{source} holds {seen}. It needs two or more, as {LAYOUT}")
    if unseen := test - train:
        raise InputError(f"{source} has test classes with no training images: {sorted(unseen)}")
    if test and (untested := train - test):
        raise InputError(
            f"{source} has classes with no test images: {sorted(untested)}. Add some, or remove "
            "the test folder to have a fifth of each class held out"
        )
    return found


def _split_root(names: list[Name], source: str) -> Name | None:
    """The outermost folder that holds train/<class>/<file>."""
    roots = {
        name[:i] for name in names for i, part in enumerate(name[:-2]) if part.lower() in TRAIN
    }
    depth = min(map(len, roots), default=0)
    outermost = sorted(root for root in roots if len(root) == depth)
    classes = {name[0] for name in names if len(name) == 2 and _is_picture(name)}
    if depth and len(classes - {root[0] for root in outermost}) > 1:
        outermost.append(("its own class folders",))
    if len(outermost) > 1:
        listed = " and ".join("/".join(root) for root in outermost[:3])
        raise InputError(f"{source} holds several data sets, in {listed}; name one of them")
    return outermost[0] if outermost else None


def _by_split(names: list[Name], root: Name, source: str) -> dict[Name, Place]:
    depth, folders = len(root), defaultdict(list)
    for name in names:
        if name[:depth] == root and len(name) > depth + 1:
            folders[name[depth].lower()].append(name)
    found = {}
    for test, spellings in ((False, TRAIN), (True, TEST)):
        present = [folders[spelling] for spelling in spellings if spelling in folders]
        labelled = [files for files in present if max(map(len, files)) > depth + 2]
        for name in next(iter(labelled or present), ()):
            label, *rest = name[depth + 1 :]
            if rest:
                found[name] = Place(test, label, "/".join(rest))
            elif _is_picture(name):
                shown = "/".join(name)
                raise InputError(f"{shown} in {source} is in no class folder; use {LAYOUT}")
    return found


def _by_class(names: list[Name]) -> dict[Name, Place]:
    # A folder with a split of its own, such as old/test/cat, is no class.
    pictures = [
        name
        for name in names
        if _is_picture(name) and not any(part.lower() in TEST for part in name[:-2])
    ]
    depth = 0
    while len(labels := {name[depth] for name in pictures if len(name) > depth + 1}) == 1:
        if not any(len(name) > depth + 2 for name in pictures):
            break
        depth += 1  # a folder around the classes, as archives have
    classes = {name[: depth + 1] for name in pictures if len(name) > depth + 1} if labels else ()
    return {
        name: Place(False, name[depth], "/".join(name[depth + 1 :]))
        for name in names
        if name[: depth + 1] in classes
    }


def _is_picture(name: Name) -> bool:
    return PurePosixPath(name[-1]).suffix.lower() in PICTURES
