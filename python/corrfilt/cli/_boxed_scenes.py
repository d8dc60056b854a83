"""The scenes that a table of boxes names, for `train` and `update`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .._frames import SCENE_SUFFIXES, has_frames, read_chosen_frames
from .._image_names import ends_alike, match_names
from .._images import read_image
from .._listing import list_files
from .._tables import read_boxes
from .._types import Array, Floats
from ._inputs import scene_files
from ._terminal import with_progress
from ._upright import upright_box

_LEAST_ANGLE = 0.5  # In degrees. Features forgive less, and turning would blur the pixels.


@dataclass(frozen=True, eq=False)
class BoxedScene:
    pixels: Array = field(repr=False)
    boxes: Floats
    labels: list[str]
    name: str
    box_names: list[str]
    """For errors: where the table has each box."""

    def chips(self) -> list[Array]:
        """The whole pixels of each box that lie in the scene."""
        chips = []
        for (x, y, width, height), name in zip(self.boxes, self.box_names, strict=True):
            top, left = round(y), round(x)
            rows = slice(max(top, 0), max(top + round(height), 0))
            chips.append(self.pixels[rows, max(left, 0) : max(left + round(width), 0)])
            if chips[-1].size == 0:
                raise ValueError(f"{name} covers no pixel of it")
        return chips


class BoxedFiles:
    """A table, and the rows of it that each file has."""

    def __init__(self, source: Path, scenes: list[Path]) -> None:
        self.source, self.table = source, read_boxes(source)
        if len(self.table) == 0:
            raise ValueError(f"{source} holds no boxes")
        names = self.table.images.tolist()
        files = _among(names, scene_files(scenes)) if scenes else _near(names, source.parent)
        self.rows: dict[Path, list[int]] = {}
        for row, name in enumerate(names):
            if not name:
                raise ValueError(f"{self._place(row)}: the image is missing")
            if name not in files:
                where = (
                    "among the scenes given" if scenes else "found; give the folder that holds it"
                )
                raise ValueError(
                    f"{self._place(row)} names the image {name!r}, which is not {where}"
                )
            self.rows.setdefault(files[name], []).append(row)

    def read(self, default_label: str) -> list[BoxedScene]:
        """Each turned box gets a scene of its own, in which it is upright."""
        scenes, boxes, angles = [], self.table.boxes, self.table.angles
        for file, rows in with_progress(list(self.rows.items()), "Reading"):
            for name, pixels, own in self._frames(file, rows):
                turned = {}
                for row in own:
                    if angles is not None and abs(angles[row]) >= _LEAST_ANGLE:
                        if not (shown := upright_box(pixels, boxes[row], angles[row])):
                            raise ValueError(f"{self._place(row)}: the box lies outside {name}")
                        turned[row] = shown
                if level := [row for row in own if row not in turned]:
                    scenes.append(self._scene(name, level, pixels, boxes[level], default_label))
                scenes += [self._scene(name, [row], *turned[row], default_label) for row in turned]
        return scenes

    def _scene(
        self, name: str, rows: list[int], pixels: Array, boxes: Floats, default_label: str
    ) -> BoxedScene:
        labels = [str(label) or default_label for label in self.table.labels[rows]]
        places = [f"{self._place(row)}: the box in {name}" for row in rows]
        return BoxedScene(pixels, boxes, labels, name, places)

    def _place(self, row: int) -> str:
        return f"{self.source}: {self.table.places[row]}"

    def _frames(self, file: Path, rows: list[int]) -> list[tuple[str, Array, list[int]]]:
        by_frame: dict[int, list[int]] = {}
        for row in rows:
            frame = 0 if self.table.frames is None else int(self.table.frames[row])
            by_frame.setdefault(frame, []).append(row)
        is_sequence = has_frames(file)
        if is_sequence and self.table.frames is None:
            raise ValueError(f"{file} has several frames, so {self.source} needs a frame column")
        if not is_sequence and max(by_frame) == 0:
            return [(str(file), read_image(file), rows)]
        try:
            pictures = read_chosen_frames(file, by_frame)
        except ValueError as error:
            beyond = [own[0] for i, own in by_frame.items() if f"frame is {i} " in str(error)]
            raise ValueError(f"{self._place(beyond[0])}: {error}" if beyond else error) from None
        return [(f"frame {i} of {file}", pictures[i], own) for i, own in by_frame.items()]


def _among(names: Iterable[str], files: list[Path]) -> dict[str, Path]:
    given = {str(file.absolute()): file for file in files}
    return {name: given[match] for name, match in match_names(names, given).items()}


def _near(names: list[str], folder: Path) -> dict[str, Path]:
    """As they are written, or else by the last parts of their paths, below the table's folder."""
    places = (
        (name, base / name.replace("\\", mark))
        for name in set(names)
        for base in (Path(), folder)
        for mark in "/\\"
    )
    files = {name: file for name, file in places if file.is_file()}
    if others := [name for name in names if name not in files]:
        below = list_files([folder], SCENE_SUFFIXES, patterns=False, on_error=lambda _: None)
        for name, file in _among(others, below).items():
            if ends_alike(name, str(file.relative_to(folder))):
                files[name] = file
    return files
