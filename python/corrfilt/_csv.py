"""What our tables share: finding their columns in a CSV file, and keeping text as text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias, TypeVar

from ._types import FilePath

Record: TypeAlias = tuple[int, dict[str, str]]
Parsed = TypeVar("Parsed")

_SEPARATORS = ",;\t|"
_ALIASES = {
    "imagepath": "image", "filepath": "image", "filename": "image", "imagename": "image",
    "file": "image", "path": "image",
    "labelname": "label", "classname": "label", "class": "label", "category": "label",
    "confidence": "score",
}  # fmt: skip
_SUMMARY_ROWS = ("total", "sum", "mean", "average")

# A spreadsheet runs a cell that starts so as a formula, unless an apostrophe comes first. Text that
# already has apostrophes there gets one more, so that reading can always take one away.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def format_rows(rows: Iterable[Sequence[str]]) -> bytes:
    """The CSV file, in UTF-8."""
    text = io.StringIO()
    # Only line ends that the writer knows get a field quoted, so it is told both.
    csv.writer(text, lineterminator="\r\n").writerows(rows)
    return text.getvalue().encode(errors="surrogateescape")


def two_places(value: float) -> str:
    return f"{round(value, 2) + 0:.10g}"


def inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def text_of(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_table(path: FilePath, parse: Callable[[list[str]], Parsed]) -> Parsed:
    """What `parse` makes of the lines. Its errors get the file's name."""
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            return parse(file.readlines())
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _column_names(cells: list[str]) -> list[str]:
    """Of several names for one thing, our own counts, or else the first of the aliases."""
    names = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell).lower() for cell in cells]
    for alias in (alias for alias in _ALIASES if alias in names and _ALIASES[alias] not in names):
        names = [_ALIASES[alias] if name == alias else name for name in names]
    return names


class Sheet:
    """The rows under the first header that has all the columns of one of the `layouts`."""

    def __init__(self, lines: list[str], layouts: Sequence[Sequence[str]]) -> None:
        missing = list(layouts[0])
        for index, line in enumerate(lines[:100]):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                names = _column_names(cells)
                if any(set(layout) <= set(names) for layout in layouts):
                    self.names, self.separator = names, separator
                    self._header_line, self._body = index + 1, lines[index + 1 :]
                    return
                lacking = ([name for name in layout if name not in names] for layout in layouts)
                missing = min(missing, *lacking, key=len)
        raise ValueError(f"there is no header row with the columns {', '.join(missing)}")

    def records(self, used: Iterable[str]) -> Iterator[Record]:
        """Each row's line number and cells. No two columns may have one of the `used` names."""
        names, line = self.names, self._header_line
        for name in used:
            if names.count(name) > 1:
                raise ValueError(f"line {line}: more than one column is the {name}")
        reader = csv.reader(
            self._body, delimiter=self.separator, skipinitialspace=True, strict=True
        )
        try:
            for row in reader:
                line = self._header_line + reader.line_num
                cells = [cell.rstrip("\0").strip() for cell in row]
                # Tables that were joined end to end repeat their header.
                if not any(cells) or all(map(str.__eq__, _column_names(cells), names)):
                    continue
                if any(cells[len(names) :]):
                    raise ValueError(f"line {line}: {len(cells)} cells, but {len(names)} columns")
                record = dict(zip(names, cells + [""] * len(names), strict=False))
                if record["image"].lower() not in _SUMMARY_ROWS:
                    yield line, record
        except csv.Error as error:
            raise ValueError(f"line {line + 1}: its quotes do not pair up ({error})") from None
