"""Image files, and folders of them."""

import logging
import re
import warnings
from pathlib import Path

import numpy as np

from ._types import Array, FilePath

SUFFIXES = frozenset(
    {".bmp", ".gif", ".jp2", ".jpeg", ".jpg", ".npy", ".pbm", ".pgm", ".png", ".pnm", ".ppm",
     ".tif", ".tiff", ".webp"}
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
    read = {".npy": _read_npy, ".tif": _read_tiff, ".tiff": _read_tiff}
    try:
        return read.get(file.suffix.lower(), _read_picture)(file)
    except (FileNotFoundError, IsADirectoryError, PermissionError, MemoryError):
        raise
    except Exception as error:  # Each decoder has exceptions of its own.
        raise ValueError(f"cannot read {file} as an image: {error}") from error


def list_images(path: Path) -> list[Path]:
    """A file itself, or the image files in and below a folder, with 2 sorted before 10."""
    if not path.is_dir():
        path.stat()
        return [path]
    files = [
        file
        for entry in path.iterdir()
        if not entry.name.startswith(".") and (entry.is_dir() or entry.suffix.lower() in SUFFIXES)
        for file in (list_images(entry) if entry.is_dir() else [entry])
    ]
    return sorted(files, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[str | int], Path]:
    pieces = re.split(r"([0-9]+)", str(path).casefold())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], path


def _read_npy(file: Path) -> Array:
    array: Array = np.load(file, allow_pickle=False)
    return array


def _read_tiff(file: Path) -> Array:
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        series, page = tiff.series[0], tiff.pages.first
        sizes = zip(series.axes, series.shape, strict=True)
        kept = [(axis, size) for axis, size in sizes if size > 1 or axis in "YX"]
        axes = "".join(axis for axis, _ in kept)
        if axes not in ("YX", "YXS", "SYX", "CYX", "YXQ"):
            raise ValueError(f"it is a stack of shape {series.shape}, not one image")
        if page.photometric in (tifffile.PHOTOMETRIC.SEPARATED, tifffile.PHOTOMETRIC.CIELAB):
            return _read_picture(file)
        pixels: Array = series.asarray().reshape([size for _, size in kept])
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
            return np.asarray(page.colormap.T[pixels])
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            pixels = -pixels if pixels.dtype.kind == "f" else ~pixels
        return pixels if axes.startswith("Y") else np.moveaxis(pixels, 0, -1)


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
