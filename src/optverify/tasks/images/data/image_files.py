"""A user's images: a folder, zip or tar archive with a folder for each class."""

from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from optverify.errors import InputError
from optverify.tasks.images.data.dataset import Dataset, check_size, with_test_held_out
from optverify.tasks.images.data.layout import places
from optverify.tasks.images.data.listing import opened
from optverify.tasks.images.data.pixels import decoded, to_eight_bits


def read_image_files(path: Path, size: int, results: Path | None = None) -> Dataset:
    """Images are ordered by name, so a folder and its archive give the same data set."""
    found, formats = [], set()
    with opened(path, results) as files:
        placed = places(files, str(path))
        check_size(len(placed), size, str(path))
        for name in filter(placed.__contains__, files):
            content, shown = files[name](), f"{'/'.join(name)} in {path}"
            try:
                square, kind = decoded(content, size)
            except UnidentifiedImageError:
                raise InputError(f"{shown} is not a readable image") from None
            except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
                raise InputError(f"{shown} is not a readable image ({error})") from error
            found.append((placed[name], name, square))
            formats.add(kind)

    order, _, squares = zip(*sorted(found), strict=True)
    numbers = {label: n for n, label in enumerate(sorted({place.label for place in order}))}
    dataset = Dataset(
        to_eight_bits(squares),
        np.array([numbers[place.label] for place in order], dtype=np.int64),
        sum(not place.test for place in order),
        list(numbers),
        f"{path.resolve().name} ({'JPEG-compressed ' if 'JPEG' in formats else ''}image files)",
    )
    return dataset if order[-1].test else with_test_held_out(dataset)
