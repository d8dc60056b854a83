"""The one table of boxes and detections: image,x,y,width,height,label[,angle,score,frame]."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from ._coco import annotations_in
from ._csv import Record, Sheet, format_rows, inert, read_table, text_of, two_places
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

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?:([.,])\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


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


def format_table(rows: Iterable[Row], *, header: bool = True, frame: int | None = None) -> bytes:
    """The CSV file, in UTF-8. The rows of a `frame` have that in a last column."""
    last = () if frame is None else (str(frame),)
    cells: list[tuple[str, ...]] = [Row._fields + ("frame",) * len(last)] if header else []
    for image, *box, label, angle, score in rows:
        place = map(two_places, box)
        cells.append((inert(image), *place, inert(label), two_places(angle), f"{score:.6f}", *last))
    return format_rows(cells)


def read_boxes(path: FilePath) -> BoxTable:
    """Read a table of boxes or detections from a CSV file in UTF-8, or a COCO .json file.

    A CSV file needs the columns image, x, y, width and height, or xmin, ymin, xmax and ymax in
    place of the last four; label, angle, score and frame are optional. Their order and letter case,
    other columns, empty rows and a title above the header do not matter, nor does the separator or
    a decimal comma.
    """
    table = read_table(path, _parse_coco if Path(path).suffix.lower() == ".json" else _parse)
    for place, (width, height) in zip(table.places, table.boxes[:, 2:], strict=True):
        if width <= 0 or height <= 0:
            raise ValueError(
                f"{path}: {place}: the box is {width:g} wide and {height:g} high "
                "but both must be positive"
            )
    return table


def _labels(names: Iterable[str]) -> Array:
    return np.array([normalize("NFC", name) for name in names], dtype=str)


def _parse_coco(lines: list[str]) -> BoxTable:
    rows = list(annotations_in("".join(lines)))
    scores, angles = np.array([row.score for row in rows]), np.array([row.angle for row in rows])
    return BoxTable(
        images=np.array([row.image for row in rows], dtype=str),
        boxes=np.array([row.box for row in rows]).reshape(-1, 4),
        labels=_labels(row.label for row in rows),
        scores=None if np.isnan(scores).all() else scores,
        angles=angles if angles.any() else None,
        places=[row.place for row in rows],
    )


def _ungrouped(cell: str) -> str:
    """Without thousands separators that cannot be decimal marks."""
    match = _GROUPED.fullmatch(cell)
    is_clear = match and match[1] != match[2] and (match[2] or match[1] not in ".,")
    return cell.replace(match[1], "") if match and is_clear else cell


def _numbers(records: list[Record], columns: tuple[str, ...], separator: str) -> Floats:
    cells = [(line, name, _ungrouped(record[name])) for line, record in records for name in columns]
    # Only a table's other numbers can tell whether 1,234 is a thousand or one.
    marks = {m for _, _, cell in cells if not _THOUSANDS.fullmatch(cell) for m in ".," if m in cell}
    marks = marks or ({"."} if separator == "," else set())
    values = []
    for line, name, cell in cells:
        if _THOUSANDS.fullmatch(cell) and marks != {cell[-4]}:
            raise ValueError(
                f"line {line}: {name} is {cell!r}, which may be thousands or decimals; write "
                "numbers without a thousands separator"
            )
        plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
        if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
            raise ValueError(f"line {line}: {name} is {cell!r} but must be a number")
        values.append(float(plain))
    return np.array(values).reshape(-1, len(columns))


def _parse(lines: list[str]) -> BoxTable:
    sheet = Sheet(lines, [("image", *geometry) for geometry in (_SIZES, *_GEOMETRIES)])
    separator, names = sheet.separator, sheet.names
    geometry = next(columns for columns in _GEOMETRIES if set(columns) <= set(names))
    rows = sheet.records(("image", "label", "score", "angle", "frame", *geometry))
    # A row that only names an image says that it has no objects.
    records = [(line, row) for line, row in rows if any(row[name] for name in geometry)]
    numbers = _numbers(records, geometry, separator)
    if geometry in _CORNERS:
        numbers[:, 2:] -= numbers[:, :2]
    scores, angles = (_optional(records, name, separator) for name in ("score", "angle"))
    return BoxTable(
        images=np.array([text_of(row["image"]) for _, row in records], dtype=str),
        boxes=numbers,
        labels=_labels(text_of(row.get("label", "")) for _, row in records),
        scores=np.empty(0) if "score" in names and not records else scores,
        frames=_frames(records, separator),
        angles=None if angles is None else np.nan_to_num(angles),
        places=[f"line {line}" for line, _ in records],
    )


def _optional(records: list[Record], name: str, separator: str) -> Floats | None:
    """NaN in rows that someone added without it, and None if no row has it."""
    known = [index for index, (_, row) in enumerate(records) if row.get(name)]
    values = np.full(len(records), np.nan)
    values[known] = _numbers([records[index] for index in known], (name,), separator)[:, 0]
    return values if known else None


def _frames(records: list[Record], separator: str) -> Array | None:
    frames = _optional(records, "frame", separator)
    if frames is None:
        return None
    sequences = {row["image"] for _, row in records if row["frame"]}
    for (line, row), frame in zip(records, frames, strict=True):
        if not row["frame"] and row["image"] in sequences:
            raise ValueError(
                f"line {line}: the frame is missing, which this image's other rows have"
            )
        if row["frame"] and not (0 <= frame < 2**53 and frame.is_integer()):
            raise ValueError(
                f"line {line}: frame is {row['frame']!r} but must be a whole number from 0"
            )
    return np.nan_to_num(frames).astype(np.int64)
