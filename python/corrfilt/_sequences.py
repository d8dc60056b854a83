"""Scans frames while the next are decoded, and carries on past those that cannot be read."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from typing import Any

from ._detect_options import DetectOptions
from ._detections import Detections
from ._detector import Detector
from ._frames import Frame, Source, frames_of
from ._lazy_arrays import is_large, is_lazy
from ._listing import ErrorHandler
from ._pipeline import Pending, side_by_side
from ._reading import named
from ._windows import Search, sliceable_mask

type Scans = Generator[tuple[Frame, Callable[[], Detections]]]
type Results = Generator[tuple[Frame, Detections]]

_MOST_ERRORS_TOLD = 5


def detect_sequence(
    detector: Detector,
    source: Source,
    mask: Any,
    options: DetectOptions,
    on_error: ErrorHandler | None,
) -> Results:
    detector._margin(options)  # Refuses bad options now, and not at the first frame.
    errors: list[Exception] = []
    handle = on_error or errors.append
    scans = scan_here(Search(detector, options), frames_of(source, handle), sliceable_mask(mask))

    def results() -> Results:
        yield from past_errors(scans, handle)
        if len(errors) == 1:
            raise errors[0]
        if errors:
            told = "; ".join(map(str, errors[:_MOST_ERRORS_TOLD]))
            more = "; ..." * (len(errors) > _MOST_ERRORS_TOLD)
            raise ValueError(f"there were {len(errors)} errors: {told}{more}") from errors[0]

    return results()


def past_errors(scans: Scans, on_error: ErrorHandler) -> Results:
    """A fault that runs through the frames of a file is told once."""
    told = None
    with closing(scans):
        for frame, scan in scans:
            try:
                found = scan()
            except (ValueError, OSError, MemoryError) as error:
                if not frame.image or isinstance(error, ConnectionError):
                    raise
                _drop_tracebacks(error)
                if told != (told := (frame.image, str(error))):
                    on_error(named(error, frame.image, frame.index))
                continue
            yield frame, found


def _drop_tracebacks(error: BaseException | None) -> None:
    """They hold a frame's pixels, and errors may be kept for many frames."""
    while error is not None:
        error = error.with_traceback(None).__context__


def scan_here(search: Search, frames: Iterator[Frame], mask: Any) -> Scans:
    size = 0

    def scan(frame: Frame) -> Detections:
        nonlocal size
        size = getattr(frame.pixels, "nbytes", 0)
        return search.whole(frame.pixels, mask)

    def scan_if_small(frame: Frame) -> Detections | None:
        return None if is_lazy(frame.pixels) or is_large(frame.pixels) else scan(frame)

    def finish(frame: Frame, pending: Pending) -> Detections:
        # A large one gets every thread, and this one, where Ctrl-C can reach it.
        found: Detections | None = pending.result()
        return scan(frame) if found is None else found

    # A lone image needs no threads of its own, and the first shows how large the others may be.
    if (first := next(frames, None)) is None:
        return
    yield first, partial(scan, first)
    if (first := next(frames, None)) is None:
        return
    jobs = (
        (frame, partial(scan_if_small, frame), max(size, _least_size(frame)))
        for frame in chain([first], frames)
    )
    with closing(side_by_side(jobs)) as scans:
        for frame, pending in scans:
            yield frame, partial(finish, frame, pending)


def _least_size(frame: Frame) -> int:
    """What its file suggests that it will take in memory."""
    try:
        return 2 * os.stat(frame.image).st_size if frame.image and frame.index == 0 else 0  # noqa: PTH116
    except OSError:
        return 0
