"""What a detector found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from . import _core
from ._csv_text import cell_of, format_header, format_rows
from ._types import Array, FilePath, Floats


class Row(NamedTuple):
    image: str
    x: float
    y: float
    width: float
    height: float
    label: str
    angle: float
    score: float


@dataclass(frozen=True, eq=False)
class Detections:
    """The objects in one scene, best first."""

    boxes: Floats
    """(n, 4): x, y, width, height. A box may be fractional, and may reach past the edge."""
    scores: Floats
    """(n,): from 0 to 1."""
    labels: Array
    """(n,): as they were given in training."""
    angles: Floats
    """(n,): degrees counter-clockwise about the box's centre."""
    threshold: float
    """The least score that was accepted."""
    best_rejected_score: float | None
    """The best score below the threshold away from the objects; None if there was no such peak."""

    def __len__(self) -> int:
        return len(self.scores)

    def rows(self, image: str = "") -> Iterator[Row]:
        """The rows of the table: image, x, y, width, height, label, angle, score."""
        columns = (self.boxes, self.labels, self.angles, self.scores)
        for box, label, angle, score in zip(*(column.tolist() for column in columns), strict=True):
            yield Row(image, box[0], box[1], box[2], box[3], str(label), angle, score)

    def to_csv(self, path: FilePath, image: str = "") -> None:
        """Write the table that `read_boxes` reads, with `image` in its first column."""
        _core.write_file(path, table_header(False) + table_rows(self, str(image), None))


def table_header(frames: bool) -> bytes:
    return format_header(Row._fields + ("frame",) * frames)


def table_rows(found: Detections, image: str, frame: int | None) -> bytes:
    """Any `frame` is their last column."""
    labels = list(map(cell_of, found.labels.tolist()))
    values = [[cell_of(image)] * len(found), *found.boxes.T, labels, found.angles, found.scores]
    columns = dict(zip(Row._fields, values, strict=True))
    if frame is not None:
        columns["frame"] = [cell_of(frame)] * len(found)
    return format_rows(columns, ["score"])
