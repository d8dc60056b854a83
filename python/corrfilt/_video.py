"""The frames of video files."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._extras import import_extra
from ._types import Array

# Making a converter takes longer than a small frame's conversion, and one serves only one thread.
_of_this_thread = threading.local()


def import_av() -> Any:
    return import_extra("av", "video", "reading video")


def decode_video(file: Path) -> Iterator[tuple[float | None, Callable[[], Array]]]:
    """Each frame's time in seconds, and a call that any thread can make for its pixels."""
    av = import_av()
    # Given a name, FFmpeg would take one with a colon for an address.
    with file.open("rb") as source:
        try:
            with av.open(source, metadata_errors="replace") as container:
                yield from _decode(container)
        except av.FFmpegError as error:
            raise ValueError(error.strerror) from error


def _decode(container: Any) -> Iterator[tuple[float | None, Callable[[], Array]]]:
    stream = container.streams.best("video")
    if stream is None or stream.codec_context is None:
        raise ValueError("it holds no pictures that FFmpeg can decode")
    stream.thread_type, stream.thread_count = "AUTO", min(_core.get_num_threads(), 16)
    count, start, damaged = 0, None, None
    for packet in container.demux(stream):
        # FFmpeg's threads drop some errors, and its decoders hide damage as best they can.
        if packet.is_corrupt and damaged is None:
            damaged = count
        for frame in packet.decode():
            if frame.is_corrupt and damaged is None:
                damaged = count
            start = frame.time if start is None else start
            time = None if frame.time is None else frame.time - start
            yield time, partial(_pixels, frame)
            count += 1
    if damaged is not None:
        raise ValueError(f"it is damaged or cut short near frame {damaged}")
    if count == 0:
        raise ValueError("it has no frames")


def _pixels(frame: Any) -> Array:
    """Grey or RGB, at full depth, and upright as a player shows it."""
    kind = frame.format
    deep = kind.components[0].bits > 8
    if len(kind.components) < 3 and not kind.has_palette:
        target = "gray16le" if deep else "gray"
    else:
        target = "rgb48le" if deep else "rgb24"
    if not hasattr(_of_this_thread, "converter"):
        _of_this_thread.converter = import_av().video.reformatter.VideoReformatter()
    pixels = _of_this_thread.converter.reformat(frame, format=target).to_ndarray()
    return np.rot90(pixels, round(frame.rotation / 90))
