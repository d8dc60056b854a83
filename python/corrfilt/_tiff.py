"""The images in a TIFF file, as arrays that are read when they are sliced."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
lazy from PIL import Image

from ._images import upright, with_grey_as_rgb
from ._reading import reading
from ._tiff_pages import Page, Segments, page_of
from ._types import Array

# Its remarks name no file, and the faults that matter become errors here.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_ALPHAS = ((tifffile.EXTRASAMPLE.ASSOCALPHA,), (tifffile.EXTRASAMPLE.UNASSALPHA,))


@dataclass(frozen=True, eq=False)
class Layout:
    """Where one image lies in the file, and what its values mean."""

    series: int
    pages: tuple[Page, ...]
    """Its bands may be spread over several."""
    photometric: int
    palette: Array | None
    orientation: int
    has_alpha: bool
    """As the second of two samples."""


@dataclass(frozen=True, eq=False)
class TiffContents:
    file: Path
    layouts: list[Layout]
    is_cut_short: bool
    """Whether pages are missing at the end."""

    def __len__(self) -> int:
        return len(self.layouts)

    def __getitem__(self, frame: int) -> TiffImage:
        return TiffImage(self.file, frame, self.layouts[frame])

    def only(self) -> TiffImage:
        """The image of a file that is no stack. Pages of other sizes after it are previews."""
        count = sum(layout.series == self.layouts[0].series for layout in self.layouts)
        if count > 1:
            raise ValueError(f"it is a stack of {count} frames, not one image; see read_frames")
        return self[0]


class TiffImage:
    """Sliced like a NumPy array. It can be shared among threads, and is pickled as its path."""

    def __init__(self, file: Path, frame: int, layout: Layout) -> None:
        self._file, self._absolute, self._frame, self._layout = file, file.absolute(), frame, layout
        self._recent: list[Segments] = [{} for _ in layout.pages]
        page = layout.pages[0]
        bands = len(layout.pages) * page.planes * page.samples
        pixel = _as_shown(np.zeros((1, 1, bands), page.dtype), layout)
        self._order = -1 if layout.orientation in (5, 6, 7, 8) else 1
        self.shape: tuple[int, ...] = (*(page.rows, page.columns)[:: self._order], *pixel.shape[2:])
        self.chunks: tuple[int, ...] = (*page.chunks[:: self._order], *pixel.shape[2:])
        self.dtype = pixel.dtype
        self.ndim = pixel.ndim

    def __getitem__(self, key: Any) -> Array:
        keys = list(key) if isinstance(key, tuple) else [key]
        if not all(isinstance(k, slice | int | np.integer) or k is Ellipsis for k in keys):
            raise IndexError(f"the index is {key!r} but must consist of slices and integers")
        if Ellipsis in keys:
            place = keys.index(Ellipsis)
            keys[place : place + 1] = [slice(None)] * (self.ndim + 1 - len(keys))
        keys += [slice(None)] * (2 - len(keys))
        (rows, down), (columns, across) = map(_span, keys[:2], self.shape[:2], strict=True)
        if self._layout.orientation in (3, 4, 7, 8):
            rows = range(self.shape[0] - rows.stop, self.shape[0] - rows.start)
        if self._layout.orientation in (2, 3, 6, 7):
            columns = range(self.shape[1] - columns.stop, self.shape[1] - columns.start)
        rows, columns = (rows, columns)[:: self._order]
        with reading(self._file):
            pages = zip(self._layout.pages, self._recent, strict=True)
            bands = [page.read(rows, columns, recent) for page, recent in pages]
            pixels = _as_shown(bands[0] if len(bands) == 1 else np.dstack(bands), self._layout)
        part: Array = upright(pixels, self._layout.orientation)[down, across, *keys[2:]]
        return part

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._absolute, self._frame)

    def __dask_tokenize__(self) -> tuple[Any, ...]:
        return str(self._absolute), self._frame, _version(self._absolute)

    def __repr__(self) -> str:
        return f"<frame {self._frame} of {str(self._file)!r}: {self.shape} {self.dtype}>"


def open_tiff(file: Path) -> TiffContents:
    """Reads no pixels. Channels are bands; times, depths and other pages are frames."""
    with tifffile.TiffFile(file) as tiff:
        return contents_of(tiff, file)


def contents_of(tiff: Any, file: Path) -> TiffContents:
    placed = [entry for series in full_size(tiff.series) for entry in _layouts(series)]
    if not placed:
        raise ValueError("it has no pages")
    # Where nothing tells how the pages belong together, tifffile has sorted them by kind.
    if tiff.series[0].kind == "generic":
        placed.sort(key=lambda entry: entry[0].treeindex)
    layouts = [layout for _, layout in placed]
    return TiffContents(file, layouts, _is_cut_short(tiff, len(layouts)))


def full_size(every_series: list[Any]) -> list[Any]:
    """Without thumbnails and masks, or the label and overview that come with a slide."""
    images = [s for s in every_series if not (s.keyframe.is_reduced or s.keyframe.is_mask)]
    pyramids = [s for s in images if s.is_pyramidal and s.kind != "generic"]
    return pyramids or images or every_series[:1]


def _layouts(series: Any) -> Iterator[tuple[Any, Layout]]:
    key, start = series.keyframe, series.dataoffset
    count = series.size // key.size
    axes = next(n for n in range(series.ndim + 1) if math.prod(series.shape[:n]) >= count)
    numbers = np.arange(count).reshape(series.shape[:axes])
    band_axes = [axis for axis in range(axes) if series.axes[axis] in "CS"]
    bands = math.prod(series.shape[axis] for axis in band_axes)
    numbers = np.moveaxis(numbers, band_axes, range(-len(band_axes), 0)).reshape(-1, bands)
    # tifffile marks an array of booleans as white-is-zero, but means True where it was.
    is_array = series.kind == "shaped" and key.dtype == bool
    photometric = tifffile.PHOTOMETRIC.MINISBLACK if is_array else key.photometric
    has_alpha = bands == 1 and key.samplesperpixel == 2 and tuple(key.extrasamples) in _ALPHAS
    for frame in numbers.tolist():
        if start is None:
            pages = [page_of(series[number], key) for number in frame]
        else:
            pages = [page_of(None, key, start + number * key.nbytes) for number in frame]
        first = series[frame[0]] if series.kind == "generic" else key
        indexed = key.photometric == tifffile.PHOTOMETRIC.PALETTE
        palette = first.keyframe.colormap if indexed else None
        orientation = first.keyframe.tags.valueof("Orientation", 1)
        yield first, Layout(id(series), tuple(pages), photometric, palette, orientation, has_alpha)


def _is_cut_short(tiff: Any, pages: int) -> bool:
    """tifffile only logs this, and goes on with the pages that are there."""
    if tiff.series[0].kind == "generic" and (tiff.imagej_metadata or {}).get("images", 0) > pages:
        return True
    # ScanImage's offsets overflow in large files, whose pages tifffile finds by their spacing.
    if tiff.is_scanimage:
        return False
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    pointer = tiff.filehandle.read(tiff.tiff.offsetsize)
    order: Any = "little" if tiff.byteorder == "<" else "big"
    return bool(int.from_bytes(pointer, order) >= tiff.filehandle.size)


def _as_shown(pixels: Array, layout: Layout) -> Array:
    """From (rows, columns, bands) as stored, to grey, RGB, RGBA or bands in which white is high."""
    kinds = tifffile.PHOTOMETRIC
    if layout.palette is not None:
        return np.asarray(layout.palette.T[pixels[..., 0].astype(np.intp, copy=False)])
    mode = {kinds.SEPARATED: "CMYK", kinds.CIELAB: "LAB"}.get(layout.photometric)
    if mode and pixels.shape[2] >= len(mode) and pixels.dtype.kind == "u":
        values = (pixels[..., : len(mode)] >> 8 * (pixels.itemsize - 1)).astype(np.uint8)
        picture = Image.frombytes(mode, values.shape[1::-1], values.tobytes())
        return np.array(picture.convert("RGB"))
    alpha = pixels[..., -1]
    if layout.photometric == kinds.MINISWHITE:
        pixels = -pixels if pixels.dtype.kind == "f" else ~pixels
    if layout.has_alpha:
        return with_grey_as_rgb(np.dstack([pixels[..., 0], alpha]))
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def _span(key: Any, length: int) -> tuple[range, Any]:
    """The run of places that an index reaches, and the same index into that run."""
    chosen = range(length)[key]
    if isinstance(chosen, int):
        return range(chosen, chosen + 1), 0
    if not chosen:
        return range(0), slice(None)
    first, last = sorted((chosen[0], chosen[-1]))
    return range(first, last + 1), slice(None, None, chosen.step)


def _version(file: Path) -> tuple[int, int, int]:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


@lru_cache(maxsize=4)
def _remembered(file: Path, version: tuple[int, int, int]) -> TiffContents:
    return open_tiff(file)


def _reopen(file: Path, frame: int) -> TiffImage:
    with reading(file):
        return _remembered(file, _version(file))[frame]
