"""The pictures that `detect` writes beside its table."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import corrfilt as cf

from ._paths import check_outputs, picture_paths

# A larger scene is drawn smaller, with about a quarter as many.
MOST_DRAWN_PIXELS = 200_000_000
_ROWS_AT_ONCE = 512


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

    def write_boxes(
        self, detector: "cf.Detector", frame: "cf.Frame", found: "cf.Detections"
    ) -> None:
        from .._drawing import as_png, draw_detections, picture_of

        pixels, step = _overview(frame.pixels)
        picture, found = picture_of(pixels), replace(found, boxes=found.boxes / step)
        draw_detections(picture, found, [label.name for label in detector.labels_])
        self._write(frame, as_png(picture))

    def write_scores(self, detector: "cf.Detector", frame: "cf.Frame") -> None:
        from .._drawing import as_png, picture_of_scores

        self._write(frame, as_png(picture_of_scores(detector.score_map(frame.pixels[:]))))

    def _folder(self, file: Path) -> Path:
        return self._paths[file].with_name(f"{self._paths[file].stem}-frames")

    def _write(self, frame: "cf.Frame", contents: bytes) -> None:
        from .. import _core

        file = Path(frame.image)
        numbered = self._folder(file) / f"{frame.index:06d}.png"
        _core.write_file(numbered if file in self._stacks else self._paths[file], contents)


def _overview(scene: Any) -> tuple[Any, int]:
    """Every pixel, or every so many of each row and column; and that step."""
    import numpy as np

    from .._lazy_arrays import fetch

    excess = math.prod(scene.shape[:2]) / MOST_DRAWN_PIXELS
    if excess <= 1:
        return scene[:], 1
    step = math.ceil(2 * math.sqrt(excess))
    rows = step * math.ceil(_ROWS_AT_ONCE / step)
    bands = (fetch(scene, slice(top, top + rows)) for top in range(0, scene.shape[0], rows))
    return np.concatenate([band[::step, ::step].copy() for band in bands]), step
