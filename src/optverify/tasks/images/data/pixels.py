"""From pictures of any size, mode and depth to squares of 8-bit RGB."""

import io
import sys
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageFile, ImageOps

BULK = (0.1, 99.9)  # percentiles of the pixel values; beyond them lie dead and hot pixels
FEWEST_LEVELS = 64
SAMPLED_VALUES = 2**22
OTHER_BYTE = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def square_pixels(image: Image.Image, size: int) -> np.ndarray:
    """The central square, resized."""
    return np.asarray(ImageOps.fit(image, (size, size), Image.Resampling.BILINEAR))


def as_rgb(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:  # what lies under transparent pixels is arbitrary
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def decoded(content: bytes, size: int) -> tuple[np.ndarray, str | None]:
    """A file's square and format. A 16-bit one stays so until `to_eight_bits` has seen them all."""
    image = Image.open(io.BytesIO(content))
    deep = _sixteen_bits(image, content)
    if deep is None:
        return square_pixels(as_rgb(ImageOps.exif_transpose(image)), size), image.format
    planes = np.atleast_3d(deep).astype(np.float32).transpose(2, 0, 1)
    squares = [square_pixels(Image.fromarray(plane), size) for plane in planes]
    return np.dstack(squares).round().astype(np.uint16), image.format


def to_eight_bits(squares: Sequence[np.ndarray]) -> np.ndarray:
    """One scale serves all 16-bit images, so that a dark one stays darker than a bright one."""
    colours = [_colour(square) for square in squares if square.dtype == np.uint16]
    if not colours:
        return np.stack(squares)
    # Cameras and scanners fill only the low 10, 12 or 14 bits.
    low, span = 0.0, 2.0 ** max(8, int(max(colour.max() for colour in colours)).bit_length())
    if span > 256 and len(colours) == len(squares):
        sample = colours[:: 1 + sum(colour.size for colour in colours) // SAMPLED_VALUES]
        least, most = np.percentile(np.concatenate([colour.ravel() for colour in sample]), BULK)
        if 0 < (most - least) / span * 256 < FEWEST_LEVELS:  # a narrow band, as in thermal images
            low, span = least, most - least + 1

    def scaled(square: np.ndarray) -> np.ndarray:
        colour = ((_colour(square) - low) * (256 / span)).clip(0, 255)
        channels = np.dstack([colour, square[..., colour.shape[2] :] >> 8]).astype(np.uint8)
        return np.asarray(as_rgb(Image.fromarray(channels.squeeze())))

    return np.stack([scaled(square) if square.dtype == np.uint16 else square for square in squares])


def _colour(square: np.ndarray) -> np.ndarray:
    """Without the alpha channel."""
    return square[..., : 3 if square.shape[2] > 2 else 1]


def _sixteen_bits(image: ImageFile.ImageFile, content: bytes) -> np.ndarray | None:
    if image.mode.startswith(("I", "F")):
        values = np.asarray(ImageOps.exif_transpose(image))
        if image.mode == "F" or values.min() < 0 or values.max() >= 2**16:
            raise ValueError("its pixels have no fixed range; save it with 8 or 16 unsigned bits")
        return values
    # Pillow keeps only the high byte of 16-bit colour. Told the other byte order, it keeps the low.
    arguments = image.tile[0].args if image.tile else None
    packing = str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)
    if packing == "LA;16B":
        return np.ascontiguousarray(_unpacked(content, "RGBA")).view(">u2")
    if packing[:-1] in ("RGB;16", "RGBA;16", "RGBX;16"):
        low = _unpacked(content, packing[:-1] + OTHER_BYTE[packing[-1]])
        return _unpacked(content, packing).astype(np.uint16) << 8 | low
    return None


def _unpacked(content: bytes, packing: str) -> np.ndarray:
    image = Image.open(io.BytesIO(content))
    image.tile = [
        tile._replace(args=(packing, *tile.args[1:]) if isinstance(tile.args, tuple) else packing)
        for tile in image.tile
    ]
    return np.asarray(ImageOps.exif_transpose(image))
