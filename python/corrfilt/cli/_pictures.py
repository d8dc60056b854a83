"""The pictures that `detect` writes beside its table."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from .. import _core
from .._detect_options import DetectOptions
from .._detections import Detections
from .._detector import Detector
from .._drawing import as_png, draw_detections, picture_of, picture_of_scores
from .._frames import Frame
from .._lazy_arrays import fetch
from .._listing import ErrorHandler
from .._pipeline import side_by_side
from .._reading import named
from .._windows import Search
from ._paths import check_outputs, picture_paths

# A larger scene is drawn smaller, with about a quarter as many.
MOST_DRAWN_PIXELS = 200_000_000
_ROWS_AT_ONCE = 512
_WIDEST_GRID = 840  # Every cell of up to 8 pixels divides it.


def write_pictures(
    results: Iterable[tuple[Frame, Detections]],
    detector: Detector,
    drawings: "Pictures | None",
    maps: "Pictures | None",
    on_error: ErrorHandler,
) -> None:
    """Each is drawn here, and compressed and written while the next frames are scanned."""

    def jobs() -> Iterator[tuple[None, Callable[[], None], int]]:
        for frame, found in results:
            try:
                if drawings:
                    yield _job(drawings.path(frame), _with_boxes(detector, frame, found))
                if maps:
                    yield _job(maps.path(frame), picture_of_scores(_scores(detector, frame.pixels)))
            except (ValueError, MemoryError) as error:
                on_error(named(error, frame.image, frame.index))

    with closing(side_by_side(jobs())) as writes:
        for _, write in writes:
            write.result()


class Pictures:
    """A PNG for each still image, and a folder of numbered ones for each file of frames."""

    def __init__(
        self, folder: Path, files: list[Path], stacks: set[Path], inputs: list[Path]
    ) -> None:
        self._paths, self._stacks = picture_paths(files, folder), stacks
        outputs = [path for file, path in self._paths.items() if file not in stacks]
        for file in stacks:
            self._folder(file).mkdir(exist_ok=True)
            outputs += [self._folder(file) / "000000.png", *self._folder(file).glob("[0-9]*.png")]
        check_outputs(outputs, inputs)

    def path(self, frame: Frame) -> Path:
        file = Path(frame.image)
        if file in self._stacks:
            return self._folder(file) / f"{frame.index:06d}.png"
        return self._paths[file]

    def _folder(self, file: Path) -> Path:
        return self._paths[file].with_name(f"{self._paths[file].stem}-frames")


def _job(path: Path, picture: Image.Image) -> tuple[None, Callable[[], None], int]:
    return None, lambda: _core.write_file(path, as_png(picture)), 4 * math.prod(picture.size)


def _with_boxes(detector: Detector, frame: Frame, found: Detections) -> Image.Image:
    pixels, step = _overview(frame.pixels)
    picture, found = picture_of(pixels), replace(found, boxes=found.boxes / step)
    draw_detections(picture, found, [label.name for label in detector.labels_])
    return picture


def _step(scene: Any) -> int:
    """How many of a scene's rows or columns go to one of its picture."""
    excess = math.prod(scene.shape[:2]) / MOST_DRAWN_PIXELS
    return 1 if excess <= 1 else math.ceil(2 * math.sqrt(excess))


def _scores(detector: Detector, scene: Any) -> Any:
    """The score map or, of a huge scene, the best score in each block of it."""

    if (step := _step(scene)) == 1:
        return detector.score_map(scene[:])
    # Features are pooled on cells that start at the corner, so each window starts where they do.
    cells = (template.cell for label in detector.labels_ for template in label.templates)
    grid = math.gcd(math.lcm(*cells), _WIDEST_GRID)
    best = np.zeros([-(-side // step) for side in scene.shape[:2]], np.float32)
    for window in Search(detector, DetectOptions()).windows(scene, None):
        key = tuple(slice(span.start // grid * grid, span.stop) for span in window.key)
        scores, reached = detector.score_map(fetch(scene, key)), []
        for axis in (0, 1):
            start, length = window.part[axis::2]
            blocks, firsts = np.unique(np.arange(start, start + length) // step, return_index=True)
            scores = scores.swapaxes(0, axis)[start - key[axis].start :][:length]
            scores = np.fmax.reduceat(scores, firsts).swapaxes(0, axis)
            reached.append(slice(blocks[0], blocks[-1] + 1))
        np.fmax(best[*reached], scores, out=best[*reached])
    return best


def _overview(scene: Any) -> tuple[Any, int]:
    """Every pixel, or every so many of each row and column; and that step."""

    if (step := _step(scene)) == 1:
        return scene[:], 1
    rows = step * math.ceil(_ROWS_AT_ONCE / step)
    bands = (fetch(scene, slice(top, top + rows)) for top in range(0, scene.shape[0], rows))
    return np.concatenate([band[::step, ::step].copy() for band in bands]), step
