"""Spreads files, frames and the windows of large images over a running Dask cluster."""

import logging
import math
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import dask
import distributed

from . import _core
from ._dask_arrays import pack, unpack
from ._detect_options import as_mask
from ._detections import Detections
from ._frames import Frame, frames_in, is_read_in_parts, is_video, same
from ._lazy_arrays import chunks_of, fetch, is_lazy
from ._pipeline import Pending, Room, in_order
from ._sequences import Scans
from ._types import Floats
from ._windows import WINDOW_BYTES, Search, Window, open_windows

_CONNECT_SECONDS = 10
_LEAST_JOBS_AHEAD = 64
_MOST_BYTES_AHEAD = 256 << 20


@contextmanager
def connect(address: str) -> Iterator[Any]:
    if not address.strip():  # Dask would start a cluster.
        raise ValueError("the scheduler's address is empty but must be like tcp://host:8786")
    # It would log a traceback for a lost connection, which is reported as an error anyway.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ConnectionError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    # A video's frames are meant to travel in their tasks.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        yield client


class ClusterScan:
    """The workers read images themselves. A video is decoded here, and its frames are sent."""

    def __init__(self, client: Any, search: Search, mask: Any) -> None:
        self._client, self._search, self._mask = client, search, mask
        # Unlike scattered data, a task's result is made again when its worker is lost.
        self._shared = self._submit(partial(same, search))
        self.threads = sum(client.nthreads().values())
        self._room = Room(max(4 * self.threads, _LEAST_JOBS_AHEAD), _MOST_BYTES_AHEAD)

    def __call__(self, files: list[Path]) -> Scans:
        started = (
            self._start(file, frame) for file in files for frame in frames_in(file.absolute())
        )
        for frame, pending in in_order(started, self._room):
            yield frame, partial(_result, pending)

    def _start(self, file: Path, frame: Frame) -> tuple[Frame, Pending, int]:
        frame.image = str(file)
        load, size = frame.load, 0
        try:
            if is_video(file):
                load, size = partial(same, frame.pixels), frame.pixels.nbytes
            elif is_read_in_parts(file) and _is_worth_sharing(scene := load()):
                return frame, _Later(partial(self._in_windows, scene, load)), 0
        except ValueError, OSError, MemoryError:
            return frame, _Later(load), 0  # It fails again in its turn.
        return frame, self._submit(_scan, self._shared, load, self._whole_mask), size

    def _in_windows(self, scene: Any, load: Callable[[], Any]) -> Detections:
        shared = self._shared, self._submit(partial(same, load))
        started = (
            (None, self._submit(partial(_scan_window, window, pack(seen)), *shared), 0)
            for window, seen in open_windows(self._search.windows(scene, self._mask), self._mask)
        )
        return self._search.merge([done.result() for _, done in in_order(started, self._room)])

    @cached_property
    def _whole_mask(self) -> Any:
        mask = as_mask(self._mask)
        return None if mask is None else self._submit(unpack, pack(mask), mask.shape)

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._client.status != "running":
            raise ConnectionError("the connection to the Dask scheduler was lost")
        return self._client.submit(function, *arguments, pure=False)


class _Later:
    """Work that is done when its result is asked for."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self.result = work

    def done(self) -> bool:
        return True


def _is_worth_sharing(scene: Any) -> bool:
    """Not if it is compressed in one piece, which each window would decode again."""
    return is_lazy(scene) and math.prod(chunks_of(scene)) <= WINDOW_BYTES


def _result(pending: Pending) -> Detections:
    try:
        found: Detections = pending.result()
    except distributed.KilledWorker as error:
        raise ValueError("several workers in turn were lost while they scanned it") from error
    except CancelledError as error:
        raise ConnectionError("the connection to the Dask scheduler was lost") from error
    return found


def _scan(search: Search, load: Callable[[], Any], mask: Any) -> Detections:
    return _core.call_with_threads(1, lambda: search.whole(load(), mask))


def _scan_window(
    window: Window, mask: bytes | None, search: Search, load: Callable[[], Any]
) -> Floats:
    def scan() -> Floats:
        scene, seen = load(), unpack(mask, window.pixels[2:])
        return search.candidates(scene.shape, window, fetch(scene, window.key), seen)

    return _core.call_with_threads(1, scan)
