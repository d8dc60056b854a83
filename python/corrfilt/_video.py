"""The frames of video files."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._extras import import_extra
from ._reading import raising
from ._types import Array

_MOST_THREADS = 16  # FFmpeg advises against more.
_HEADER_BYTES = 16  # That a container may put between a packet's place and its data.

# Making a converter takes longer than a small frame's conversion, and one serves only one thread.
_of_this_thread = threading.local()


def import_av() -> Any:
    return import_extra("av", "video", "reading video")


def decode_video(file: Path) -> Iterator[tuple[float | None, Callable[[], Array]]]:
    """Each frame's time in seconds, and a call that any thread can make for its pixels."""
    av = import_av()
    try:
        # Without the prefix, FFmpeg would take a name with a colon for an address. A Python file
        # object would not do: PyAV swallows a Ctrl-C that comes while it reads one.
        with av.open(f"file:{file}") as container:
            yield from _decode(container, file.stat().st_size)
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from error


def _decode(container: Any, file_size: int) -> Iterator[tuple[float | None, Callable[[], Array]]]:
    stream = container.streams.best("video")
    if stream is None or stream.codec_context is None:
        raise ValueError("it holds no pictures that FFmpeg can decode")
    stream.codec_context.thread_type = "AUTO"
    stream.codec_context.thread_count = min(_core.get_num_threads(), _MOST_THREADS)
    count, start, health = 0, None, _Health()
    for packet in container.demux():
        health.note(packet)
        if packet.stream.index != stream.index:
            continue
        # FFmpeg's threads drop some errors, and its decoders hide damage as best they can.
        if packet.is_corrupt:
            health.damage(count)
            # Half a packet at the end would take the whole frames still in the decoder with it.
            if packet.pos is not None and packet.pos + packet.size + _HEADER_BYTES >= file_size:
                continue
        try:
            frames = packet.decode()
        except import_av().FFmpegError as error:
            # It keeps its number, and the frames after it may be whole.
            frames, count = [], count + 1
            yield None, partial(raising, ValueError(f"it cannot be decoded: {error.strerror}"))
        for frame in frames:
            if frame.is_corrupt:
                health.damage(count)
            start = frame.time if start is None else start
            yield None if frame.time is None else frame.time - start, partial(_pixels, frame)
            count += 1
    if count == 0:
        raise ValueError("it has no frames")
    if health.is_cut_short(_stated_seconds(container, stream)):
        raise ValueError(f"it is cut short after frame {count - 1}")
    if health.first_damage is not None:
        raise ValueError(f"it is damaged near frame {health.first_damage}")


class _Health:
    """FFmpeg takes a file that is cut short for one that has ended."""

    def __init__(self) -> None:
        self.first_damage: int | None = None
        self._ends_badly = False
        self._end = self._longest_step = 0.0

    def damage(self, frame: int) -> None:
        self.first_damage = frame if self.first_damage is None else self.first_damage

    def note(self, packet: Any) -> None:
        if packet.size:
            self._ends_badly = packet.is_corrupt
        if packet.pts is not None and packet.time_base:
            end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
            if self._end:
                self._longest_step = max(self._longest_step, end - self._end)
            self._end = max(self._end, end)

    def is_cut_short(self, seconds: float) -> bool:
        return self._ends_badly or self._end + 2 * self._longest_step + 0.1 < seconds


def _stated_seconds(container: Any, stream: Any) -> float:
    """For the formats that may drop a partial packet silently; 0 if the header does not tell."""
    if container.format.name == "avi":
        return float(stream.frames * stream.time_base)
    if "matroska" in container.format.name and container.duration_estimation_method == "stream":
        return float((container.duration or 0) / 1e6)
    return 0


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
    pixels: Array = _of_this_thread.converter.reformat(frame, format=target).to_ndarray()
    return np.rot90(pixels, round(frame.rotation / 90))
