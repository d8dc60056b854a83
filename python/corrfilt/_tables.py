"""Reads the table of boxes and detections: image,x,y,width,height,label[,angle,score,frame]."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from ._coco import annotations_in
from ._csv import Columns, Sheet, read_table
from ._distinct import map_text
from ._types import Array, FilePath, Floats

_SIZES = ("x", "y", "width", "height")
_CORNERS = (("xmin", "ymin", "xmax", "ymax"), ("x1", "y1", "x2", "y2"))
# The first that a table has is its box. Tools that give the first four use width and height for the
# size of the image, and beside a whole box, x1 and so on are landmarks.
_GEOMETRIES = (
    _CORNERS[0],
    ("bboxx", "bboxy", "bboxwidth", "bboxheight"),
    ("x", "y", "w", "h"),
    ("left", "top", "w", "h"),
    _SIZES,
    ("left", "top", "width", "height"),
    _CORNERS[1],
)
BOX_COLUMNS = frozenset(name for geometry in _GEOMETRIES for name in geometry)


@dataclass(frozen=True, eq=False)
class BoxTable:
    """The rows of a table of boxes or detections."""

    images: Array
    """(n,): the image of each row, as it is written there."""
    boxes: Floats
    """(n, 4): x, y, width, height."""
    labels: Array
    """(n,): empty strings where there are none."""
    scores: Floats | None
    """(n,), if the table has them."""
    frames: Array | None = None
    """(n,): the frame of a video or stack, from 0, if the table has that column."""
    angles: Floats | None = None
    """(n,): degrees counter-clockwise about the box's centre, if the table has that column."""
    places: Sequence[str] = field(default=(), repr=False)
    """Where the file has each row, such as "line 7"."""

    def __len__(self) -> int:
        return len(self.boxes)


def read_boxes(path: FilePath) -> BoxTable:
    """Read a table of boxes or detections from a CSV file in UTF-8, or a COCO .json file.

    A CSV file needs the columns image, x, y, width and height, or xmin, ymin, xmax and ymax in
    place of the last four; label, angle, score and frame are optional. Their order and letter case,
    other columns, empty rows and a title above the header do not matter, nor does the separator or
    a decimal comma.
    """
    table = read_table(path, _parse_coco if Path(path).suffix.lower() == ".json" else _parse)
    if len(empty := np.flatnonzero((table.boxes[:, 2:] <= 0).any(axis=1))):
        width, height = table.boxes[empty[0], 2:]
        raise ValueError(
            f"{path}: {table.places[int(empty[0])]}: the box is {width:g} wide and {height:g} high "
            "but both must be positive"
        )
    return table


class _Lines(Sequence[str]):
    """Places that are put into words only for an error."""

    def __init__(self, numbers: Array) -> None:
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, key: Any) -> Any:
        return (
            _Lines(self._numbers[key]) if isinstance(key, slice) else f"line {self._numbers[key]}"
        )


def _labels(names: Array) -> Array:
    return map_text(partial(normalize, "NFC"), names)


def _parse_coco(text: str) -> BoxTable:
    rows = list(annotations_in(text))
    scores, angles = np.array([row.score for row in rows]), np.array([row.angle for row in rows])
    return BoxTable(
        images=np.array([row.image for row in rows], dtype=str),
        boxes=np.array([row.box for row in rows]).reshape(-1, 4),
        labels=_labels(np.array([row.label for row in rows], dtype=str)),
        scores=None if np.isnan(scores).all() else scores,
        angles=angles if angles.any() else None,
        places=[row.place for row in rows],
    )


def _parse(text: str) -> BoxTable:
    sheet = Sheet(text, [("image", *geometry) for geometry in (_SIZES, *_GEOMETRIES)])
    geometry = next(names for names in _GEOMETRIES if set(names) <= set(sheet.names))
    columns = sheet.columns(("image", "label"), (geometry, ["score"], ["angle"], ["frame"]))
    boxes = np.column_stack([columns[name] for name in geometry])
    if (missing := np.isnan(boxes)).any():
        # A row that only names an image says that it has no objects.
        is_box = ~missing.all(axis=1)
        if len(gaps := np.argwhere(missing & is_box[:, None])):
            line, name = columns["line"][gaps[0, 0]], geometry[gaps[0, 1]]
            raise ValueError(f"line {line}: {name} is '' but must be a number")
        boxes, columns = boxes[is_box], {name: cells[is_box] for name, cells in columns.items()}
    if geometry in _CORNERS:
        boxes[:, 2:] -= boxes[:, :2]
    angles = _optional(columns, "angle")
    return BoxTable(
        images=columns["image"],
        boxes=boxes,
        labels=_labels(columns["label"]) if "label" in columns else np.full(len(boxes), ""),
        scores=_optional(columns, "score") if len(boxes) else columns.get("score"),
        frames=_frames(columns),
        angles=None if angles is None else np.where(np.isnan(angles), 0.0, angles),
        places=_Lines(columns["line"]),
    )


def _optional(columns: Columns, name: str) -> Floats | None:
    """NaN in rows that someone added without it, and None if no row has it."""
    return None if name not in columns or np.isnan(columns[name]).all() else columns[name]


def _frames(columns: Columns) -> Array | None:
    if (frames := _optional(columns, "frame")) is None:
        return None
    images, lines, missing = columns["image"], columns["line"], np.isnan(frames)
    if missing.any() and len(gaps := lines[missing & np.isin(images, images[~missing])]):
        raise ValueError(
            f"line {gaps[0]}: the frame is missing, which this image's other rows have"
        )
    frames = np.where(missing, 0.0, frames)
    if len(bad := np.flatnonzero((frames < 0) | (frames >= 2**53) | (frames % 1 != 0))):
        raise ValueError(
            f"line {lines[bad[0]]}: frame is {frames[bad[0]]:g} but must be a whole number from 0"
        )
    return frames.astype(np.int64)
