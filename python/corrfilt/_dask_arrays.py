"""Scans a Dask array as a graph of tasks, one for each window, on the active scheduler."""

import math
import zlib
from bisect import bisect_left, bisect_right
from functools import partial
from itertools import accumulate
from typing import Any
from uuid import uuid4

import dask
import dask.array
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

from . import _core
from ._detections import Detections
from ._frames import same
from ._lazy_arrays import chunks_of, fetch, is_dask
from ._types import Array, Floats
from ._windows import Search, Window, open_windows

# A task for fewer pixels takes longer to schedule than to run.
_LEAST_PIXELS = 1024 * 1024


def detect_in_dask_array(search: Search, scene: Any, mask: Any) -> Detections:
    """The tasks are one layer: joining a `delayed` for each takes time as their number squared."""
    scene = _chunked(scene, "scene")
    windows = search.windows(scene, mask, max(math.prod(chunks_of(scene)), _LEAST_PIXELS))
    token = uuid4().hex
    model, result = f"model-{token}", f"candidates-{token}"
    # As a task of its own, the model travels to each worker once.
    tasks: dict[Any, Any] = {model: (partial(same, search),)}
    arrays = dask.optimize(scene, *([_chunked(mask, "mask")] if is_dask(mask) else []))
    pixels, *lazy_mask = (_Cutter(array, tasks) for array in arrays)

    threads = 1 if len(windows) > 1 else 0
    scans: list[tuple[str, int]] = []
    for window, seen in open_windows(windows, None if lazy_mask else mask):
        scans.append((f"scan-{token}", len(scans)))
        area = lazy_mask[0](window) if lazy_mask else pack(seen)
        tasks[scans[-1]] = partial(_scan, scene.shape, window, threads), model, pixels(window), area
    tasks[result] = list, scans
    graph = HighLevelGraph.from_collections(result, tasks, arrays)
    return search.merge(Delayed(result, graph).compute())


def pack(mask: Array | None) -> bytes | None:
    """A graph must be small, and a mask is mostly long runs."""
    return None if mask is None else zlib.compress(np.packbits(mask).data, 1)


def unpack(packed: bytes | None, shape: tuple[int, ...]) -> Array | None:
    if packed is None:
        return None
    bits = np.frombuffer(zlib.decompress(packed), np.uint8)
    return np.unpackbits(bits, count=math.prod(shape)).reshape(shape)


def _chunked(scene: Any, name: str) -> Any:
    array = dask.array.asanyarray(getattr(scene, "data", scene))  # xarray wraps one.
    if math.isnan(array.size):
        raise ValueError(f"{name} has chunks of unknown sizes; call compute_chunk_sizes first")
    return array.rechunk({2: -1}) if array.ndim == 3 else array


class _Cutter:
    """Adds tasks that cut a window's pieces where their chunks lie, so that only margins travel."""

    def __init__(self, array: Any, tasks: dict[Any, Any]) -> None:
        self._array, self._tasks, self._name = array, tasks, f"cut-{uuid4().hex}"
        self._edges = [[0, *accumulate(sizes)] for sizes in array.chunks[:2]]

    def __call__(self, window: Window) -> list[list[Any]]:
        down, across = map(_pieces, self._edges, window.key, strict=True)
        return [[self._add((y, x, 0), rows, columns) for x, columns in across] for y, rows in down]

    def _add(self, block: tuple[int, ...], rows: slice, columns: slice) -> tuple[str, int]:
        key = self._name, len(self._tasks)
        chunk = self._array.name, *block[: self._array.ndim]
        self._tasks[key] = partial(_cut, rows, columns), chunk
        return key


def _pieces(edges: list[int], span: slice) -> list[tuple[int, slice]]:
    """Each chunk that a span meets, and the span's part of it."""
    return [
        (i, slice(max(span.start - edges[i], 0), span.stop - edges[i]))
        for i in range(bisect_right(edges, span.start) - 1, bisect_left(edges, span.stop))
    ]


def _cut(rows: slice, columns: slice, chunk: Any) -> Array:
    piece = fetch(chunk, (rows, columns))
    # A view of a small part would keep the whole chunk alive.
    return piece.copy() if 2 * piece.size < chunk.size else piece


def _join(pieces: list[list[Array]]) -> Array:
    return np.block(pieces if pieces[0][0].ndim == 2 else [[[p] for p in row] for row in pieces])


def _scan(
    shape: tuple[int, ...], window: Window, threads: int, search: Search, pieces: Any, mask: Any
) -> Floats:
    seen = _join(mask) if isinstance(mask, list) else unpack(mask, window.pixels[2:])
    return _core.call_with_threads(
        threads, lambda: search.candidates(shape, window, _join(pieces), seen)
    )
