"""Image files."""

import logging
import warnings
from pathlib import Path

import numpy as np

from ._reading import reading
from ._types import Array, FilePath

TIFF_SUFFIXES = (".btf", ".svs", ".tif", ".tiff")
SUFFIXES = frozenset(
    {".bmp", ".gif", ".jp2", ".jpeg", ".jpg", ".npy", ".pbm", ".pgm", ".png", ".pnm", ".ppm",
     ".webp", *TIFF_SUFFIXES}
)  # fmt: skip

# libpng remarks on harmless things, such as interlacing; only those who log want to hear it.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def read_image(path: FilePath) -> Array:
    """Read an image file as (rows, columns) or (rows, columns, bands).

    PNG, TIFF, PGM and .npy keep their full depth.
    Palettes become RGB, grey with alpha becomes RGBA,
    and photographs are turned as their EXIF orientation says.
    """
    file = Path(path)
    read = {".npy": _read_npy} | dict.fromkeys(TIFF_SUFFIXES, _read_tiff)
    with reading(file):
        return read.get(file.suffix.lower(), _read_picture)(file)


def _read_npy(file: Path) -> Array:
    array: Array = np.load(file, allow_pickle=False)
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
        if picture.format == "PNG" and "exif" not in picture.info:
            import imagecodecs  # Pillow would cut 16-bit colour to 8 bits.

            pixels = np.asarray(imagecodecs.png_decode(file.read_bytes()))
            return pixels[..., [0, 0, 0, 1]] if pixels.shape[2:] == (2,) else pixels
        ImageOps.exif_transpose(picture, in_place=True)
        direct = picture.mode in ("L", "RGB", "RGBA", "F") or picture.mode.startswith("I")
        return np.array(
            picture if direct else picture.convert("L" if picture.mode == "1" else "RGB")
        )
