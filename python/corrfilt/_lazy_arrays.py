"""Arrays that are not in memory: which they are, and how a part is fetched and not kept."""

import contextlib
import math
import mmap
import sys
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ._arrays import as_array
from ._types import Array

# Up to this, a scene is read whole.
LARGEST_WHOLE_BYTES = 32 << 20

# The system maps in whole neighbourhoods of what is touched, so a window is copied from a memory
# map in slabs that span no more than this.
_SLAB_BYTES = 8 << 20
_LINUX_MADV_PAGEOUT = 21


def is_dask(scene: Any) -> bool:
    return hasattr(scene, "shape") and getattr(scene, "__dask_graph__", lambda: None)() is not None


def item_size(scene: Any) -> int:
    return getattr(getattr(scene, "dtype", None), "itemsize", 4)


def is_large(scene: Any) -> bool:
    return bool(math.prod(scene.shape) * item_size(scene) > LARGEST_WHOLE_BYTES)


def is_lazy(scene: Any) -> bool:
    """Whether a scene is better fetched in parts than whole."""
    if isinstance(scene, np.ndarray):
        return scene.nbytes > LARGEST_WHOLE_BYTES and _mapping(scene) is not None
    # A table's slices are by row or by name.
    if not (hasattr(scene, "shape") and hasattr(scene, "__getitem__")) or hasattr(scene, "iloc"):
        return False
    return is_dask(scene) or is_large(scene) or not hasattr(scene, "__array__")


def chunks_of(scene: Any) -> tuple[int, int]:
    """The rows and columns that are stored together."""
    if isinstance(scene, np.ndarray):
        by_rows = abs(scene.strides[0]) >= abs(scene.strides[1])
        return (1, scene.shape[1]) if by_rows else (scene.shape[0], 1)
    chunks = getattr(scene, "chunks", None)
    if isinstance(chunks, tuple) and len(chunks) == len(scene.shape) > 1:
        return int(np.max(chunks[0], initial=1)), int(np.max(chunks[1], initial=1))
    return 1, 1


def in_memory(scene: Any) -> Array:
    if isinstance(scene, np.ndarray) and scene.ndim:
        return fetch(scene, slice(None))
    return as_array(scene, "scene")


def fetch(scene: Any, key: Any, name: str = "scene") -> Array:
    """`scene[key]` in memory. What it took from a memory map does not stay resident."""
    part = scene[key]
    if not isinstance(part, np.ndarray) or not part.size or not (found := _mapping(part)):
        return as_array(part, name)
    copy = np.empty_like(part, subok=np.ma.isMaskedArray(part))
    axis = int(abs(part.strides[1]) > abs(part.strides[0])) if part.ndim > 1 else 0
    source, target = part.swapaxes(0, axis), copy.swapaxes(0, axis)
    step = max(1, _SLAB_BYTES // max(1, abs(source.strides[0])))
    for start in range(0, len(source), step):
        target[start : start + step] = source[start : start + step]
        _release(source[start : start + step], *found)
    return as_array(copy, name)


def _mapping(array: Array) -> tuple[mmap.mmap, bool] | None:
    """The memory map under an array, and whether it is known to hold no changes of its own."""
    base: Any = array
    shared = False
    while isinstance(base, np.ndarray | memoryview):
        shared = shared or getattr(base, "mode", None) in ("r", "r+", "w+")
        base = base.obj if isinstance(base, memoryview) else base.base
    return (base, shared or memoryview(base).readonly) if isinstance(base, mmap.mmap) else None


def _release(part: Array, mapping: mmap.mmap, shared: bool) -> None:
    if not shared and sys.platform != "linux":
        return
    origin = byte_bounds(np.frombuffer(mapping, np.uint8))[0]
    low, high = (bound - origin for bound in byte_bounds(part))
    start = max(low - _SLAB_BYTES, 0) // mmap.PAGESIZE * mmap.PAGESIZE
    # Dropping pages would undo the changes to a copy-on-write map; paging them out keeps those.
    advice = mmap.MADV_DONTNEED if shared else _LINUX_MADV_PAGEOUT
    with contextlib.suppress(OSError):  # Locked pages stay.
        mapping.madvise(advice, start, high + _SLAB_BYTES - start)
