"""Image files."""

import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._reading import reading
from ._types import Array, FilePath

TIFF_SUFFIXES = (".btf", ".svs", ".tif", ".tiff")
SUFFIXES = frozenset(
    {".bmp", ".gif", ".jp2", ".jpeg", ".jpg", ".npy", ".pbm", ".pgm", ".png", ".pnm", ".ppm",
     ".webp", *TIFF_SUFFIXES}
)  # fmt: skip
_ORIENTATION_TAG = 0x0112

# libpng remarks on harmless things, such as interlacing; only those who log want to hear it.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def read_image(path: FilePath) -> Array:
    """Read an image file as (rows, columns) or (rows, columns, bands).

    PNG, TIFF, PGM and .npy keep their full depth.
    Palettes become RGB, whatever has transparency becomes RGBA,
    and photographs are turned as their EXIF orientation says.
    """
    file = Path(path)
    read = {".npy": _read_npy} | dict.fromkeys(TIFF_SUFFIXES, _read_tiff)
    with reading(file):
        return read.get(file.suffix.lower(), _read_picture)(file)


def _read_npy(file: Path) -> Array:
    array: Array = np.load(file, allow_pickle=False)
    if array.ndim not in (2, 3) or array.dtype.kind not in "buif":
        raise ValueError(f"it holds {array.dtype} of shape {array.shape}, not one image")
    return array


def _read_tiff(file: Path) -> Array:
    from ._tiff import open_tiff

    return open_tiff(file).only()[:]


def _read_picture(file: Path) -> Array:
    from PIL import Image, ImageOps

    # Large scenes are what corrfilt is for. Pillow still refuses those past twice its limit.
    with (
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
        Image.open(file) as picture,
    ):
        if picture.format == "PNG":
            return _read_png(file, picture.getexif() if "exif" in picture.info else {})
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode in ("L", "RGB", "RGBA", "F") or picture.mode.startswith("I"):
            return np.array(picture)
        colours = "RGBA" if picture.has_transparency_data else "RGB"
        return np.array(picture.convert("L" if picture.mode == "1" else colours))


def _read_png(file: Path, exif: Mapping[int, Any]) -> Array:
    import imagecodecs  # Pillow would cut 16-bit colour to 8 bits.

    pixels = np.asarray(imagecodecs.png_decode(file.read_bytes()))
    if pixels.shape[2:] == (2,):
        pixels = pixels[..., [0, 0, 0, 1]]
    return upright(pixels, exif.get(_ORIENTATION_TAG, 1))


def upright(pixels: Array, orientation: int) -> Array:
    """As TIFF and EXIF number the ways in which rows and columns may be stored."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    down, across = (-1 if orientation in ways else 1 for ways in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.ascontiguousarray(pixels[::down, ::across])
