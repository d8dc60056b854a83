"""Scans a scene that is not in memory, window by window."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._detect_options import DetectOptions, as_mask
from ._detections import Detections
from ._detector import Detector, _scene
from ._lazy_arrays import chunks_of, fetch, is_dask, is_lazy, item_size
from ._pipeline import side_by_side
from ._types import Array, Floats
lazy from ._dask_arrays import detect_in_dask_array

# Larger ones are no quicker, and would set more threads to work, each with memory of its own.
WINDOW_BYTES = 8 << 20
# One window has work for many threads. More at once would only take memory.
_WINDOWS_AT_ONCE = 2


class Window(NamedTuple):
    """Two rectangles as top, left, rows, columns: what is read, and what it answers for."""

    pixels: tuple[int, int, int, int]
    part: tuple[int, int, int, int]

    @property
    def key(self) -> tuple[slice, slice]:
        top, left, rows, columns = self.pixels
        return slice(top, top + rows), slice(left, left + columns)


@dataclass(frozen=True)
class Search:
    """What every window of a scene, or frame of a sequence, is scanned with."""

    detector: Detector
    options: DetectOptions

    def whole(self, scene: Any, mask: Any) -> Detections:
        return self.detector.detect(scene, mask=mask, **self.options._asdict())

    def windows(self, scene: Any, mask: Any, pixels: int | None = None) -> list[Window]:
        """Each has about so many pixels, or fewer if they would take too much memory."""
        shape = tuple(map(int, scene.shape))
        if len(shape) not in (2, 3):
            raise ValueError(
                f"scene has shape {shape} but must be (rows, columns) or (rows, columns, bands)"
            )
        _scene(np.broadcast_to(np.uint8(0), shape))
        if mask is not None and tuple(mask.shape) != shape[:2]:
            raise ValueError(f"mask has shape {mask.shape} but must have the scene's, {shape[:2]}")
        most = max(WINDOW_BYTES // max(item_size(scene) * math.prod(shape[2:]), 1), 1)
        cuts = _core.cut_into_windows(
            (shape[0], shape[1]),
            self.detector._margin(self.options),
            chunks_of(scene),
            min(pixels or most, most),
        )
        return [Window(*cut) for cut in cuts]

    def candidates(
        self, shape: tuple[int, ...], window: Window, pixels: Array, mask: Array | None
    ) -> Floats:
        if pixels.shape[:2] != window.pixels[2:]:
            raise ValueError(
                f"a slice of the scene has shape {pixels.shape} but must have the "
                f"{window.pixels[2:]} rows and columns that were asked for"
            )
        return self.detector._candidates(
            pixels, mask, window.pixels[:2], (shape[0], shape[1]), window.part, self.options
        )

    def merge(self, candidates: Any) -> Detections:
        return self.detector._merge(candidates, self.options)


def detect_lazily(detector: Detector, scene: Any, mask: Any, options: DetectOptions) -> Detections:
    """Only this thread slices the scene, unless Dask does."""
    search, mask = Search(detector, options), sliceable_mask(mask)
    if is_dask(scene):
        return detect_in_dask_array(search, scene, mask)

    def jobs() -> Iterator[tuple[None, Callable[[], Floats], int]]:
        for window, seen in open_windows(search.windows(scene, mask), mask):
            pixels = fetch(scene, window.key)
            yield None, partial(search.candidates, scene.shape, window, pixels, seen), pixels.nbytes
            del pixels

    with closing(side_by_side(jobs(), _WINDOWS_AT_ONCE)) as scans:
        return search.merge([scan.result() for _, scan in scans])


def sliceable_mask(mask: Any) -> Any:
    return mask if is_lazy(mask) else as_mask(mask)


def open_windows(windows: list[Window], mask: Any) -> Iterator[tuple[Window, Array | None]]:
    """Those that the mask does not hide, each with its part of it unless that hides nothing."""
    for window in windows:
        seen = None if mask is None else as_mask(fetch(mask, window.key, "mask"))
        if seen is None or seen.all():
            yield window, None
        elif seen.any():
            yield window, seen
