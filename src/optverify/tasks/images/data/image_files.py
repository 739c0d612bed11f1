"""A user's images: a folder or tar archive of train|test/<class>/<image> files."""

import io
import lzma
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from optverify.errors import InputError
from optverify.tasks.images.data.dataset import Dataset
from optverify.tasks.images.data.listing import files_under, is_clutter

SPLITS = ("train", "test")
LAYOUT = "train/<class>/<image> and test/<class>/<image>"
MOST_PIXEL_BYTES = 8 * 2**30  # the whole set is held in memory by every job


def read_image_files(path: Path, size: int) -> Dataset:
    """Images are ordered by name, so a folder and its archive give the same data set."""
    found: dict[tuple[int, str, str], np.ndarray] = {}
    jpeg = False
    for name, content in _files(path):
        key = _place(name, path)
        if key is None:
            continue
        if key in found:
            raise InputError(f"{path} holds {name} more than once")
        if len(found) * size * size * 3 > MOST_PIXEL_BYTES:
            raise InputError(f"{path} needs more than 8 GiB at image_size={size}")
        try:
            image = Image.open(io.BytesIO(content))
            found[key] = square_pixels(_as_rgb(image), size)
        except UnidentifiedImageError:
            raise InputError(f"{name} in {path} is not a readable image") from None
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(f"{name} in {path} is not a readable image ({error})") from error
        jpeg |= image.format == "JPEG"

    keys = sorted(found)
    train, test = ({label for split, label, _ in keys if split == wanted} for wanted in (0, 1))
    if len(train) < 2 or not test:
        raise InputError(f"{path} must hold {LAYOUT} files, of two classes or more")
    if unseen := test - train:
        raise InputError(f"{path} has test classes with no training images: {sorted(unseen)}")
    numbers = {label: number for number, label in enumerate(sorted(train))}
    return Dataset(
        np.stack([found[key] for key in keys]),
        np.array([numbers[label] for _, label, _ in keys], dtype=np.int64),
        sum(split == 0 for split, _, _ in keys),
        list(numbers),
        f"{path.name} ({'JPEG-compressed ' if jpeg else ''}image files)",
    )


def square_pixels(image: Image.Image, size: int) -> np.ndarray:
    """The central square, resized."""
    return np.asarray(ImageOps.fit(image, (size, size), Image.Resampling.BILINEAR))


def _place(name: PurePath, path: Path) -> tuple[int, str, str] | None:
    """Split, class and file name; None for files outside train/ and test/, such as a README."""
    folders = [part.lower() for part in name.parts[:-1]]
    depth = next((i for i, folder in enumerate(folders) if folder in SPLITS), None)
    if depth is None or is_clutter(name):
        return None
    if depth == len(folders) - 1:
        raise InputError(f"{name} in {path} is in no class folder; the layout is {LAYOUT}")
    label, *rest = name.parts[depth + 1 :]
    return SPLITS.index(folders[depth]), label, "/".join(rest)


def _as_rgb(image: Image.Image) -> Image.Image:
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I;16"):  # Pillow would clip 16-bit grey to white, not scale it
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    elif upright.mode in ("I", "F"):
        raise ValueError("32-bit pixels have no fixed range; save it with 8 or 16 bits")
    if upright.has_transparency_data:  # what lies under transparent pixels is arbitrary
        white = Image.new("RGBA", upright.size, "white")
        upright = Image.alpha_composite(white, upright.convert("RGBA"))
    return upright.convert("RGB")


def _files(path: Path) -> Iterator[tuple[PurePath, bytes]]:
    """Names and contents. An archive is read in memory, so its paths never touch the disk."""
    try:
        if path.is_dir():
            for file in files_under(path):
                yield file.relative_to(path), file.read_bytes()
        else:
            with tarfile.open(path) as tar:
                for member in tar:
                    if content := _content(tar, member, path):
                        yield PurePosixPath(member.name), content.read()
                # tarfile takes a cut or damaged header for the end; a real end is all zeros.
                assert tar.fileobj is not None
                tar.fileobj.seek(tar.offset)
                rest = tar.fileobj.read(-1)
                if not rest or rest.strip(b"\0"):
                    raise tarfile.ReadError("it is cut short or damaged")
    except (OSError, EOFError, tarfile.TarError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} is not a readable folder or tar archive: {error}") from error


def _content(tar: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> IO[bytes] | None:
    name = PurePosixPath(member.name)
    if name.is_absolute() or ".." in name.parts:
        raise InputError(f"{path} holds a path that leads outside its folder: {member.name}")
    try:
        return tar.extractfile(member)
    except (KeyError, RecursionError):
        raise InputError(
            f"{member.name} in {path} links to {member.linkname}, which is no file in the archive"
        ) from None
