"""Image files."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
lazy from imagecodecs import jpeg2k_decode, png_decode
lazy from PIL import Image

from ._reading import reading
from ._types import Array, FilePath
lazy from ._tiff import open_tiff

TIFF_SUFFIXES = (".btf", ".svs", ".tif", ".tiff")
SUFFIXES = frozenset(
    {".bmp", ".gif", ".jp2", ".jpeg", ".jpg", ".npy", ".pbm", ".pgm", ".png", ".pnm", ".ppm",
     ".webp", *TIFF_SUFFIXES}
)  # fmt: skip
ORIENTATION_TAG = 0x0112

# libpng remarks on harmless things, such as interlacing; only those who log want to hear it.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def read_image(path: FilePath) -> Array:
    """Read an image file as (rows, columns) or (rows, columns, bands).

    PNG, TIFF, JPEG 2000, PGM, PPM and .npy keep their full depth.
    Palettes become RGB, whatever has transparency becomes RGBA,
    and photographs are turned as their EXIF orientation says.
    """
    file = path if isinstance(path, Path) else Path(path)
    suffix = file.suffix.lower()
    with reading(file):
        if suffix == ".npy":
            return _one_image(read_npy(file))
        return _read_tiff(file) if suffix in TIFF_SUFFIXES else _read_picture(file)


def read_npy(file: Path, *, mapped: bool = False) -> Array:
    """Of any shape. No code in the file runs."""
    array: Array = np.load(file, mmap_mode="r" if mapped else None, allow_pickle=False)
    return array


def _one_image(array: Array) -> Array:
    if array.ndim not in (2, 3) or array.dtype.kind not in "buif":
        raise ValueError(f"it holds {array.dtype} of shape {array.shape}, not one image")
    return array


def _read_tiff(file: Path) -> Array:
    return open_tiff(file).only()[:]


def _read_picture(file: Path) -> Array:
    # Large scenes are what corrfilt is for. Pillow still refuses those past twice its limit.
    with (
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
        Image.open(file) as picture,
    ):
        if (pixels := _deep_pixels(file, picture)) is not None:
            # To look for EXIF that comes after the pixels, Pillow would decode them too.
            exif = picture.getexif() if "exif" in picture.info else {}
            return upright(with_grey_as_rgb(pixels), exif.get(ORIENTATION_TAG, 1))
        pixels = pixels_of(picture)
        return upright(pixels, picture.getexif().get(ORIENTATION_TAG, 1))


def pixels_of(picture: Any) -> Array:
    """Of a Pillow image, as grey, RGB or RGBA. NumPy alone would take a palette's indices."""
    if picture.mode in ("L", "RGB", "RGBA", "F") or picture.mode.startswith("I"):
        return np.array(picture)
    colours = "RGBA" if picture.has_transparency_data else "RGB"
    return np.array(picture.convert("L" if picture.mode == "1" else colours))


def _deep_pixels(file: Path, picture: Any) -> Array | None:
    """Of the formats whose colours Pillow would cut to 8 bits."""
    if picture.format == "PNG":
        return np.asarray(png_decode(file.read_bytes()))
    if picture.format == "JPEG2000" and picture.mode in ("LA", "RGB", "RGBA"):
        return np.asarray(jpeg2k_decode(file.read_bytes()))
    if picture.format == "PPM" and picture.mode == "RGB":
        decoder, _, offset, arguments = picture.tile[0]
        if decoder != "raw" and (white := arguments[-1]) > 255:
            count, kind = 3 * picture.width * picture.height, ">u2" if decoder == "ppm" else "u2"
            with file.open("rb") as stream:
                stream.seek(offset)
                values = np.fromfile(stream, kind, count, sep="" if decoder == "ppm" else " ")
            if len(values) < count:
                raise ValueError("the file is cut short")
            stretched = np.minimum(np.rint(values * (65535 / white)), 65535)
            return np.asarray(stretched, np.uint16).reshape(picture.height, picture.width, 3)
    return None


def with_grey_as_rgb(pixels: Array) -> Array:
    """Grey and alpha become RGBA, since the luminance of two bands would be their mean."""
    return pixels[..., [0, 0, 0, 1]] if pixels.shape[2:] == (2,) else pixels


def upright(pixels: Array, orientation: int) -> Array:
    """As TIFF and EXIF number the ways in which rows and columns may be stored."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    down, across = (-1 if orientation in ways else 1 for ways in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.ascontiguousarray(pixels[::down, ::across])
