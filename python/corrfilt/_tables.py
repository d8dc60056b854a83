"""The one table of boxes and detections: image,x,y,width,height,label[,angle,score]."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ._types import Array, FilePath, Floats

_SEPARATORS = ",;\t|"
_ALIASES = {
    "file": "image", "filename": "image", "path": "image", "imagename": "image",
    "w": "width", "h": "height", "left": "x", "top": "y",
    "class": "label", "confidence": "score",
}  # fmt: skip
_SUMMARY_ROWS = ("total", "sum", "mean", "average")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_SIZES = ("x", "y", "width", "height")

# A spreadsheet runs a cell that starts so as a formula, unless an apostrophe comes first. Text that
# already has apostrophes there gets one more, so that reading can always take one away.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


_Record = tuple[int, dict[str, str]]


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
    text = io.StringIO()
    # Only line ends that the writer knows get a field quoted, so it is told both.
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(Row._fields)
    for image, *box, label, angle, score in rows:
        numbers = [f"{round(value, 2) + 0:.10g}" for value in (*box, angle)]
        writer.writerow([_inert(image), *numbers[:4], _inert(label), numbers[4], f"{score:.6f}"])
    return text.getvalue().encode(errors="surrogateescape")


def read_boxes(path: FilePath) -> BoxTable:
    """Read a table of boxes or detections from a CSV file in UTF-8.

    It needs the columns image, x, y, width and height, or xmin, ymin, xmax and ymax in place of the
    last four; label and score are optional. Their order and letter case, other columns, empty rows
    and a title above the header do not matter, nor does the separator or a decimal comma.
    """
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            return _parse(file.readlines())
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _column_name(cell: str) -> str:
    name = re.sub(r"\(.*\)|[\W_]", "", cell).lower()
    return _ALIASES.get(name, name)


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Its index, separator and column names."""
    nearest: list[str] = []
    for index, line in enumerate(lines[:100]):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [_column_name(cell) for cell in cells]
            if "image" in names and (set(_SIZES) <= set(names) or set(_CORNERS) <= set(names)):
                return index, separator, names
            nearest = max(nearest, [name for name in ("image", *_SIZES) if name in names], key=len)
    missing = [name for name in ("image", *_SIZES) if name not in nearest]
    raise ValueError(f"there is no header row with the columns {', '.join(missing)}")


def _records(lines: list[str], start: int, separator: str, names: list[str]) -> Iterator[_Record]:
    """Each row's line number and cells."""
    for name in ("image", "label", "score", *_SIZES, *_CORNERS):
        if names.count(name) > 1:
            raise ValueError(f"line {start + 1}: more than one column is the {name}")
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in reader:
            line = start + 1 + reader.line_num
            cells = [cell.strip() for cell in row]
            # Tables that were joined end to end repeat their header.
            if not any(cells) or all(map(str.__eq__, map(_column_name, cells), names)):
                continue
            if any(cells[len(names) :]):
                raise ValueError(f"line {line}: {len(cells)} cells, but {len(names)} columns")
            yield line, dict(zip(names, cells + [""] * len(names), strict=False))
    except csv.Error as error:
        raise ValueError(f"line {line + 1}: its quotes do not pair up ({error})") from None


def _numbers(records: list[_Record], columns: tuple[str, ...], separator: str) -> Floats:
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
    start, separator, names = _find_header(lines)
    rows = _records(lines, start, separator, names)
    # Tools that give corners use width and height for the size of the image.
    geometry = _CORNERS if set(_CORNERS) <= set(names) else _SIZES
    # A row that only names an image says that it has no objects.
    records = [
        (line, row)
        for line, row in rows
        if any(row[name] for name in geometry) and row["image"].lower() not in _SUMMARY_ROWS
    ]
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
        images=np.array([_text(row["image"]) for _, row in records], dtype=str),
        boxes=numbers,
        labels=np.array([_text(row.get("label", "")) for _, row in records], dtype=str),
        scores=scores,
    )
