"""The pictures that `detect` writes beside its table."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from PIL import Image

from .. import _core
from .._detections import Detections
from .._detector import Detector
from .._drawing import as_png, draw_detections, picture_of, picture_of_scores
from .._frames import Frame
from .._listing import ErrorHandler
from .._pipeline import side_by_side
from .._reading import named
from ._outputs import check_outputs
from ._overviews import overview, score_overview


def write_pictures(
    results: Iterable[tuple[Frame, Detections]],
    detector: Detector,
    drawings: Pictures | None,
    maps: Pictures | None,
    on_error: ErrorHandler,
) -> None:
    """Each is drawn here, and compressed and written while the next frames are scanned."""

    def jobs() -> Iterator[tuple[None, Callable[[], None], int]]:
        for frame, found in results:
            try:
                if drawings:
                    yield _job(drawings.path(frame), _with_boxes(detector, frame, found))
                if maps:
                    scores = score_overview(detector, frame.pixels)
                    yield _job(maps.path(frame), picture_of_scores(scores))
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
        self._paths, self._stacks = _picture_paths(files, folder), stacks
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


def _picture_paths(scenes: list[Path], folder: Path) -> dict[Path, Path]:
    """A PNG for each scene, in folders like the scenes' own, which are made."""
    places = [Path(os.path.abspath(scene)) for scene in scenes]  # noqa: PTH100 - keeps links' names
    root = os.path.commonpath([place.parent for place in places])
    pictures = [folder / place.relative_to(root).with_suffix(".png") for place in places]
    if len(set(pictures)) < len(pictures):
        pictures = [folder / f"{place.relative_to(root)}.png" for place in places]
    for parent in {picture.parent for picture in pictures}:
        parent.mkdir(parents=True, exist_ok=True)
    return dict(zip(scenes, pictures, strict=True))


def _job(path: Path, picture: Image.Image) -> tuple[None, Callable[[], None], int]:
    return None, lambda: _core.write_file(path, as_png(picture)), 4 * math.prod(picture.size)


def _with_boxes(detector: Detector, frame: Frame, found: Detections) -> Image.Image:
    pixels, step = overview(frame.pixels)
    picture, found = picture_of(pixels), replace(found, boxes=found.boxes / step)
    draw_detections(picture, found, [label.name for label in detector.labels_])
    return picture
