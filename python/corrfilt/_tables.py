"""The one table of boxes and detections: image,x,y,width,height,label[,angle,score]."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from ._csv import Record, Sheet, format_rows, inert, read_table, text_of, two_places
from ._types import Array, FilePath, Floats

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_SIZES = ("x", "y", "width", "height")
BOX_COLUMNS = (*_SIZES, *_CORNERS)

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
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

    def __len__(self) -> int:
        return len(self.boxes)


def format_table(rows: Iterable[Row]) -> bytes:
    """The CSV file, in UTF-8."""
    cells: list[tuple[str, ...]] = [Row._fields]
    for image, *box, label, angle, score in rows:
        place = map(two_places, box)
        cells.append((inert(image), *place, inert(label), two_places(angle), f"{score:.6f}"))
    return format_rows(cells)


def read_boxes(path: FilePath) -> BoxTable:
    """Read a table of boxes or detections from a CSV file in UTF-8.

    It needs the columns image, x, y, width and height, or xmin, ymin, xmax and ymax in place of the
    last four; label and score are optional. Their order and letter case, other columns, empty rows
    and a title above the header do not matter, nor does the separator or a decimal comma.
    """
    return read_table(path, _parse)


def _numbers(records: list[Record], columns: tuple[str, ...], separator: str) -> Floats:
    cells = [(line, name, record[name]) for line, record in records for name in columns]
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
    sheet = Sheet(lines, [("image", *_SIZES), ("image", *_CORNERS)])
    separator, names = sheet.separator, sheet.names
    rows = sheet.records(("image", "label", "score", *BOX_COLUMNS))
    # Tools that give corners use width and height for the size of the image.
    geometry = _CORNERS if set(_CORNERS) <= set(names) else _SIZES
    # A row that only names an image says that it has no objects.
    records = [(line, row) for line, row in rows if any(row[name] for name in geometry)]
    scored = any(row.get("score") for _, row in records) or ("score" in names and not records)
    numbers = _numbers(records, geometry, separator)
    if geometry is _CORNERS:
        numbers[:, 2:] -= numbers[:, :2]
    for (line, _), (width, height) in zip(records, numbers[:, 2:], strict=True):
        if width <= 0 or height <= 0:
            raise ValueError(
                f"line {line}: the box is {width:g} wide and {height:g} high "
                "but both must be positive"
            )
    scores = None
    if scored:
        # Rows that someone added to a table of detections have no score.
        known = [record for record in records if record[1]["score"]]
        scores = np.full(len(records), np.nan)
        scores[[bool(row["score"]) for _, row in records]] = _numbers(known, ("score",), separator)[
            :, 0
        ]
    return BoxTable(
        images=np.array([text_of(row["image"]) for _, row in records], dtype=str),
        boxes=numbers,
        labels=np.array(
            [normalize("NFC", text_of(row.get("label", ""))) for _, row in records], dtype=str
        ),
        scores=scores,
    )
