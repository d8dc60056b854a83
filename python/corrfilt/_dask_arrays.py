"""Scans a Dask array as a graph of tasks, one for each window, on the active scheduler."""

import math
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

import dask
import dask.array
import numpy as np

from . import _core
from ._arrays import as_array
from ._detections import Detections
from ._lazy_arrays import chunks_of, fetch, is_dask
from ._types import Array, Floats
from ._windows import Search, Window, open_windows

# A task for fewer pixels takes longer to schedule than to run.
_LEAST_PIXELS = 256 * 256


def detect_in_dask_array(search: Search, scene: Any, mask: Any) -> Detections:
    chunks = _Chunks(scene, "scene")
    windows = search.windows(
        chunks.array, mask, max(math.prod(chunks_of(chunks.array)), _LEAST_PIXELS)
    )
    masks: Any
    if is_dask(mask):
        mask_chunks = _Chunks(mask, "mask")
        masks = [(window, mask_chunks.part(window)) for window in windows]
    else:
        masks = [(window, pack(seen)) for window, seen in open_windows(windows, mask)]
    # As a node of its own, the model travels to each worker once.
    shared = dask.delayed(partial(Search.candidates, search, chunks.array.shape), traverse=False)
    threads = 1 if len(masks) > 1 else 0
    scan = dask.delayed(_scan)
    tasks = [scan(shared, *window, chunks.part(window), seen, threads) for window, seen in masks]
    return search.merge(dask.compute(*tasks))


def pack(mask: Array | None) -> bytes | None:
    """A graph must be small, and a mask is mostly long runs."""
    return None if mask is None else zlib.compress(np.packbits(mask).data, 1)


def unpack(packed: bytes, shape: tuple[int, ...]) -> Array:
    bits = np.frombuffer(zlib.decompress(packed), np.uint8)
    return np.unpackbits(bits, count=math.prod(shape)).reshape(shape)


class _Chunks:
    def __init__(self, scene: Any, name: str) -> None:
        self.array = dask.array.asanyarray(getattr(scene, "data", scene))  # xarray wraps one.
        if math.isnan(self.array.size):
            raise ValueError(f"{name} has chunks of unknown sizes; call compute_chunk_sizes first")
        if self.array.ndim == 3:
            self.array = self.array.rechunk({2: -1})
        self._blocks = self.array.to_delayed()
        self._edges = [[0, *accumulate(sizes)] for sizes in self.array.chunks]

    def part(self, window: Window) -> list[list[Any]]:
        """The pieces of a window. Each is cut where its chunk lies, so that only margins travel."""
        down, across = map(_pieces, self._edges[:2], window.key)
        cut = dask.delayed(_cut)
        return [
            [cut(self._blocks[y, x, ...].item(), *rows, *columns) for x, columns in across]
            for y, rows in down
        ]


def _pieces(edges: list[int], span: slice) -> list[tuple[int, tuple[int, int]]]:
    """Each chunk that a span meets, and where the span starts and stops in it."""
    return [
        (i, (max(span.start - edges[i], 0), span.stop - edges[i]))
        for i in range(bisect_right(edges, span.start) - 1, bisect_left(edges, span.stop))
    ]


def _cut(chunk: Any, top: int, bottom: int, left: int, right: int) -> Array:
    piece = fetch(chunk, np.s_[top:bottom, left:right])
    # A view of a small part would keep the whole chunk alive.
    return piece.copy() if 2 * piece.size < chunk.size else piece


def _join(pieces: list[list[Array]]) -> Array:
    rows = pieces if pieces[0][0].ndim == 2 else [[[piece] for piece in row] for row in pieces]
    return as_array(np.block(rows), "scene")


def _scan(candidates: Any, read: Any, part: Any, pieces: Any, mask: Any, threads: int) -> Floats:
    window = Window(tuple(read), tuple(part))
    if mask is not None:
        mask = unpack(mask, window.pixels[2:]) if isinstance(mask, bytes) else _join(mask)
    scan: Callable[[], Floats] = partial(candidates, window, _join(pieces), mask)
    return _core.call_with_threads(threads, scan)
