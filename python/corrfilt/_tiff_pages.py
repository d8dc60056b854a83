"""Reads any rectangle of one TIFF page, without the rest and without keeping the file open."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ._types import Array
lazy from . import _core

type Segments = dict[int, Array]

# Less is decoded sooner than threads start. A coded byte takes as long as eight bytes of pixels.
_BYTES_PER_THREAD, _CODED_BYTE = 1 << 20, 8


@dataclass(frozen=True, eq=False)
class Page:
    file: str
    planes: int
    """Bands that are stored one after another."""
    rows: int
    columns: int
    samples: int
    """Bands that are interleaved."""
    dtype: np.dtype[Any]

    @property
    def chunks(self) -> tuple[int, int]:
        """The rows and columns that are stored together."""
        return 1, self.columns

    def read(self, rows: range, columns: range, recent: Segments) -> Array:
        """(rows, columns, bands). `recent` keeps what the last call decoded, for the next."""
        pixels = np.empty((self.planes, len(rows), len(columns), self.samples), self.dtype)
        if pixels.size:
            with open(self.file, "rb", buffering=0) as file:  # noqa: PTH123
                self._fill(pixels, file.fileno(), rows, columns, recent)
        return np.moveaxis(pixels[..., 0], 0, -1) if self.planes > 1 else pixels[0]

    def _fill(self, out: Array, file: int, rows: range, columns: range, recent: Segments) -> None:
        raise ValueError("the page is missing")


@dataclass(frozen=True, eq=False)
class RawPage(Page):
    """Uncompressed, row after row."""

    offset: int
    swapped: bool

    def _fill(self, out: Array, file: int, rows: range, columns: range, recent: Segments) -> None:
        pixel = self.samples * self.dtype.itemsize
        for plane in range(self.planes):
            runs = [out[plane]] if len(columns) == self.columns else out[plane]
            for row, run in enumerate(runs, plane * self.rows + rows.start):
                _read_into(run, file, self.offset + (row * self.columns + columns.start) * pixel)
        if self.swapped:
            out.byteswap(inplace=True)


@dataclass(frozen=True, eq=False)
class SegmentedPage(Page):
    """Tiles or strips, each coded on its own."""

    segment: tuple[int, int]
    offsets: tuple[int, ...]
    lengths: tuple[int, ...]
    decode: Callable[[bytes, int], Any]
    blank: float
    """The value of the segments that a sparse file leaves out."""
    raw_type: np.dtype[Any] | None
    """If they are not coded at all, so that a few rows of one can be read."""

    @property
    def chunks(self) -> tuple[int, int]:
        return self.segment

    def _fill(self, out: Array, file: int, rows: range, columns: range, recent: Segments) -> None:
        height, width = self.segment
        down, across = -(-self.rows // height), -(-self.columns // width)
        if min(len(self.offsets), len(self.lengths)) < self.planes * down * across:
            raise ValueError("it lists too few tiles or strips")
        places = {
            (plane * down + y) * across + x: (plane, y * height, x * width)
            for plane, y, x in product(
                range(self.planes),
                range(rows.start // height, (rows.stop - 1) // height + 1),
                range(columns.start // width, (columns.stop - 1) // width + 1),
            )
        }
        for index in recent.copy().keys() - places:
            recent.pop(index, None)
        is_part = (len(rows), len(columns)) != (self.rows, self.columns)
        # The next window overlaps the right of this one. A strip may serve several rows of them.
        next_left = columns.stop - len(columns) // 3 if across > 1 else 0
        row_bytes = width * self.samples * self.dtype.itemsize

        def paste(index: int) -> None:
            plane, top, left = places[index]
            part = out[
                plane,
                max(top - rows.start, 0) : top + height - rows.start,
                max(left - columns.start, 0) : left + width - columns.start,
            ]
            if not self.offsets[index] or not self.lengths[index]:
                part[...] = self.blank
                return
            y, x = max(rows.start - top, 0), max(columns.start - left, 0)
            if self.raw_type is not None and self.lengths[index] == height * row_bytes:
                pixels = np.empty((len(part), width, self.samples), self.raw_type)
                _read_into(pixels, file, self.offsets[index] + y * row_bytes)
                y = 0
            elif (known := recent.get(index)) is not None:
                pixels = known
            else:
                pixels = self._decoded(file, index)
                if is_part and left + width > next_left:
                    recent[index] = pixels
            part[...] = pixels[y : y + part.shape[0], x : x + part.shape[1]]

        size = out.nbytes + _CODED_BYTE * sum(self.lengths[index] for index in places)
        _for_each(paste, list(places), size if self.raw_type is None else 0)

    def _decoded(self, file: int, index: int) -> Array:
        coded = os.pread(file, self.lengths[index], self.offsets[index])
        if not coded:
            raise ValueError("the file is cut short")
        pixels: Array = self.decode(coded, index)[0][0]
        return pixels


def page_of(page: Any, key: Any, offset: int | None = None) -> Page:
    """From tifffile's page, or None, and its key frame. `offset` is where raw pixels start."""
    planes, depth, rows, columns, samples = key.shaped
    if depth > 1:
        raise ValueError("its tiles have three dimensions")
    if key.dtype is None:
        raise ValueError(f"its pixels of {key.bitspersample} bits are of an unknown type")
    owner = (key if page is None else page).parent
    layout = (owner.filehandle.path, planes, rows, columns, samples, key.dtype)
    stored_type = np.dtype(owner.byteorder + key.dtype.char)
    if offset is None and page is not None and key.is_final:
        starts, lengths = page.dataoffsets, page.databytecounts
        if starts[0] and np.array_equal(np.diff(starts), lengths[:-1]):
            offset = starts[0]
    if offset is not None:
        return RawPage(*layout, offset, not stored_type.isnative)
    if page is None:
        return Page(*layout)
    is_plain = key.compression == key.predictor == key.fillorder == 1 and not key.is_subsampled
    is_raw = is_plain and key.bitspersample == 8 * key.dtype.itemsize and key.dtype.kind in "uif"
    return SegmentedPage(
        *layout,
        (key.tilelength, key.tilewidth) if key.is_tiled else (key.rowsperstrip or rows, columns),
        page.dataoffsets,
        page.databytecounts,
        partial(key.decode, jpegtables=page.jpegtables, jpegheader=key.jpegheader),
        key.nodata,
        stored_type if is_raw else None,
    )


def _read_into(run: Array, file: int, offset: int) -> None:
    rest = run.view(np.uint8).data.cast("B")
    while rest:
        count = os.preadv(file, [rest], offset)
        if count == 0:
            raise ValueError("the file is cut short")
        rest, offset = rest[count:], offset + count


def _for_each(work: Callable[[int], None], items: list[int], size: int) -> None:
    """On several threads, if there are enough bytes to decode."""

    def do(batch: list[int]) -> None:
        for item in batch:
            work(item)

    threads = min(_core.get_num_threads(), len(items), size // _BYTES_PER_THREAD)
    if threads < 2:
        do(items)
        return
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(do, [items[first::threads] for first in range(1, threads)])
        do(items[::threads])
        list(others)
