"""The frames of files, folders, patterns and sequences of arrays, one at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
lazy from PIL import Image

from ._arrays import as_array, as_count, as_images
from ._images import SUFFIXES, TIFF_SUFFIXES, read_image, read_npy
from ._lazy_arrays import in_memory, is_lazy
from ._listing import ErrorHandler, list_files
from ._reading import raising, reading
from ._types import Array, FilePath
lazy from ._tiff import open_tiff
lazy from ._video import decode_video

type Source = FilePath | Iterable[Any]

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".h264", ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4",
     ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv", ".y4m"}
)  # fmt: skip
SCENE_SUFFIXES = SUFFIXES | VIDEO_SUFFIXES
_ANIMATION_SUFFIXES = (".gif", ".webp")


class Frame:
    """One picture of a sequence.

    Attributes:
        image: The name of its file; empty if it was given as an array.
        index: Its place in that file, or among the arrays, from 0.
        time: In a video, the seconds since the first frame; otherwise None.
        load: A function that returns the picture as `open_image` would, without keeping it.
    """

    def __init__(
        self, image: str, index: int, load: Callable[[], Any], time: float | None = None
    ) -> None:
        self.image, self.index, self.time = image, index, time
        self.load = load
        self._pixels: Any = None

    @property
    def pixels(self) -> Any:
        """An array, decoded on first use. A large TIFF or .npy is left as `open_image` gives it."""
        if self._pixels is None:
            stored = self.load()
            self._pixels = stored if is_lazy(stored) else in_memory(stored)
        return self._pixels

    def __repr__(self) -> str:
        return f"Frame(image={self.image!r}, index={self.index}, time={self.time})"


def open_image(path: FilePath, frame: int | None = None) -> Any:
    """Like `read_image`, but a TIFF or .npy file is read only where the result is sliced.

    `detect` scans it window by window, so it may be larger than memory.

    Args:
        frame: The frame to open, from 0, if the file holds several.
    """
    file, index = Path(path), as_count(frame, "frame")
    if index is not None:
        return _chosen(file, [index])[index].load()
    if is_video(file):
        raise ValueError(f"{file} is a video, so frame must be given; or see read_frames")
    with reading(file):
        if file.suffix.lower() in TIFF_SUFFIXES:
            return open_tiff(file).only()
        return read_npy(file, mapped=True) if file.suffix.lower() == ".npy" else read_image(file)


def read_frames(source: Source) -> Iterator[Frame]:
    """The frames of a video, a multi-page TIFF, an animation, a folder or a pattern, in order.

    Args:
        source: One of those, or a sequence of them and of arrays. A still image is one frame.
            If a file cannot be read, the `pixels` of its frame raise the error.
    """
    return frames_of(source, None)


def read_chosen_frames(path: FilePath, indices: Iterable[int]) -> dict[int, Array]:
    return {i: np.array(frame.load()) for i, frame in _chosen(Path(path), indices).items()}


def frames_of(source: Source, on_error: ErrorHandler | None) -> Iterator[Frame]:
    """Paths that cannot be listed go to `on_error`."""
    if isinstance(source, str | os.PathLike):
        source = [source]
    elif isinstance(source, np.ndarray) or not isinstance(source, Iterable):
        source = as_images(source, "source")
    elif len(shape := getattr(source, "shape", ())) > 1:
        as_images(np.broadcast_to(np.uint8(0), shape), "source")  # One image's rows are no frames.
    return _frames_of_items(source, on_error)


def frames_in(file: Path) -> Iterator[Frame]:
    """If reading fails, the last frame is one whose pixels raise the error."""
    index = 0
    try:
        with reading(file, "a video" if is_video(file) else "an image"):
            for time, load in _pictures(file):
                yield Frame(str(file), index, load, time)
                index += 1
    except (ValueError, OSError, MemoryError) as error:
        yield Frame(str(file), index, partial(raising, error))


def is_video(file: Path) -> bool:
    return file.suffix.lower() in VIDEO_SUFFIXES


def is_read_in_parts(file: Path) -> bool:
    return file.suffix.lower() in (*TIFF_SUFFIXES, ".npy")


def has_frames(file: Path) -> bool:
    """Whether the file is a video, or holds more than one image. False if it cannot be read."""
    if not is_read_in_parts(file) and file.suffix.lower() not in _ANIMATION_SUFFIXES:
        return is_video(file)
    return any(frame.index > 0 for frame in frames_in(file))


def _frames_of_items(items: Iterable[Any], on_error: ErrorHandler | None) -> Iterator[Frame]:
    for place, item in enumerate(items):
        if isinstance(item, str | os.PathLike):
            for file in list_files([Path(item)], SCENE_SUFFIXES, on_error=on_error):
                yield from frames_in(file)
        elif isinstance(item, Frame):
            yield item
        elif is_lazy(item) or isinstance(items, Sequence):
            yield Frame("", place, partial(same, item))
        else:
            # A camera may fill the same buffer again while this frame waits for its scan.
            yield Frame("", place, partial(same, as_array(item, "a frame").copy()))


def _pictures(file: Path) -> Iterator[tuple[float | None, Callable[[], Any]]]:
    suffix = file.suffix.lower()
    if is_video(file):
        yield from decode_video(file)
    elif suffix in TIFF_SUFFIXES:
        contents = open_tiff(file)
        for index in range(len(contents)):
            yield None, partial(same, contents[index])
        if contents.is_cut_short:
            raise ValueError(f"it is cut short after frame {len(contents) - 1}")
    elif suffix == ".npy":
        array = read_npy(file, mapped=True)
        if not (count := len(array) if array.ndim == 4 else 1):
            raise ValueError("it has no frames")
        for index in range(count):
            yield None, partial(_mapped_frame, file, index)
    elif suffix in _ANIMATION_SUFFIXES:
        with Image.open(file) as animation:
            yield None, partial(read_image, file)
            mode = "RGBA" if animation.has_transparency_data else "RGB"
            for index in range(1, getattr(animation, "n_frames", 1)):
                animation.seek(index)
                yield None, partial(same, np.array(animation.convert(mode)))
    else:
        yield None, partial(read_image, file)


def _chosen(file: Path, indices: Iterable[int]) -> dict[int, Frame]:
    wanted, chosen = set(indices), {}
    for frame in frames_in(file):
        if frame.index in wanted:
            chosen[frame.index] = frame
        if len(chosen) == len(wanted):
            return chosen
    frame.load()  # The file may have ended with an error.
    missing = min(wanted - set(chosen))
    raise ValueError(f"frame is {missing} but must be from 0 to {frame.index} for {file}")


def _mapped_frame(file: Path, index: int) -> Array:
    with reading(file):
        array = read_npy(file, mapped=True)
    return array[index] if array.ndim == 4 else array


def same(pixels: Any) -> Any:
    return pixels
