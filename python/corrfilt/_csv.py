"""Finds a table's columns in a CSV file as people save it, and reads them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from . import _core
from ._csv_numbers import numbers_in
from ._csv_text import text_of
from ._distinct import map_text
from ._types import Array, FilePath

Columns: TypeAlias = dict[str, Array]
Parsed = TypeVar("Parsed")

_SEPARATORS = ",;\t|"
_ALIASES = {
    "imagepath": "image", "filepath": "image", "filename": "image", "imagename": "image",
    "file": "image", "path": "image",
    "labelname": "label", "classname": "label", "class": "label", "category": "label",
    "confidence": "score",
}  # fmt: skip
_SUMMARY_ROWS = ("total", "sum", "mean", "average")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_DECORATION = re.compile(r"\(.*\)|\[.*\]|[\W_]")


def read_table(path: FilePath, parse: Callable[[str], Parsed]) -> Parsed:
    """What `parse` makes of the text. Its errors get the file's name."""
    try:
        return parse(Path(path).read_bytes().decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _undecorated(cell: str) -> str:
    return _DECORATION.sub("", cell).lower()


def _trimmed(cell: str) -> str:
    return cell.rstrip("\0").strip()


def _column_names(cells: list[str]) -> list[str]:
    """Of several names for one thing, our own counts, or else the first of the aliases."""
    names = list(map(_undecorated, cells))
    for alias in (alias for alias in _ALIASES if alias in names and _ALIASES[alias] not in names):
        names = [_ALIASES[alias] if name == alias else name for name in names]
    return names


class Sheet:
    """The rows under the first header that has all the columns of one of the `layouts`."""

    def __init__(self, text: str, layouts: Sequence[Sequence[str]]) -> None:
        missing = list(layouts[0])
        for index, line in enumerate(islice(_LINE.finditer(text), 100)):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line[0]], delimiter=separator, skipinitialspace=True), [])
                names = _column_names(cells)
                if any(set(layout) <= set(names) for layout in layouts):
                    self.names, self.separator = names, separator
                    self._header_line, self._body = index + 1, text[line.end() :]
                    return
                lacking = ([name for name in layout if name not in names] for layout in layouts)
                missing = min(missing, *lacking, key=len)
        raise ValueError(f"there is no header row with the columns {', '.join(missing)}")

    def columns(self, texts: Sequence[str], numbers: Sequence[Sequence[str]] = ()) -> Columns:
        """Those of the named columns that it has, and "line" for the rows' places in the file.

        The `numbers` come in groups that share a decimal mark. An empty cell of theirs is NaN.
        """
        for name in chain(texts, *numbers):
            if self.names.count(name) > 1:
                raise ValueError(f"line {self._header_line}: more than one column is the {name}")
        texts = [name for name in texts if name in self.names]
        numbers = [group for group in numbers if set(group) <= set(self.names)]
        return self._plain_columns(texts, numbers) or self._any_columns(texts, numbers)

    def _plain_columns(
        self, texts: Sequence[str], numbers: Sequence[Sequence[str]]
    ) -> Columns | None:
        """Long tables come from programs, and need none of the care that the others do."""
        numeric = list(chain(*numbers))
        if self.separator != "," or not numeric:
            return None
        cells = _core.split_rows(self._body, [name in numeric for name in self.names])
        if cells is None:
            return None
        found = dict(zip(self.names, cells, strict=True))
        if any(_trimmed(image).lower() in _SUMMARY_ROWS for image in found["image"][0]):
            return None
        columns = {name: found[name] for name in numeric}
        for name in texts:
            values, indices = found[name]
            columns[name] = np.array([text_of(_trimmed(x)) for x in values], dtype=str)[indices]
        return columns | {"line": np.arange(len(columns["image"])) + self._header_line + 1}

    def _any_columns(self, texts: Sequence[str], numbers: Sequence[Sequence[str]]) -> Columns:
        lines, flat = [], []
        for line, row in self._rows():
            lines.append(line)
            flat += row
        table = np.array(flat, dtype=object).reshape(-1, len(self.names))

        def values(group: Sequence[str]) -> Array:
            def place(index: int) -> str:
                return f"line {lines[index // len(group)]}: {group[index % len(group)]}"

            cells = table[:, list(map(self.names.index, group))].ravel().tolist()
            return numbers_in(cells, self.separator, place).reshape(-1, len(group)).T

        columns = {name: map_text(text_of, table[:, self.names.index(name)]) for name in texts}
        for group in numbers:
            columns.update(zip(group, values(group), strict=True))
        return columns | {"line": np.array(lines, dtype=np.int64)}

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line number and the cells, one for each column, of each row that holds data."""
        names, line = self.names, self._header_line
        width, image = len(names), names.index("image")
        trim = _trimmed if "\0" in self._body else str.strip
        body = io.StringIO(self._body, newline="")
        reader = csv.reader(body, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                line = self._header_line + reader.line_num
                cells = list(map(trim, row))
                if not any(cells) or self._is_header(cells):
                    continue
                if len(cells) != width:
                    if any(cells[width:]):
                        raise ValueError(f"line {line}: {len(cells)} cells, but {width} columns")
                    cells = (cells + [""] * width)[:width]
                if cells[image].lower() not in _SUMMARY_ROWS:
                    yield line, cells
        except csv.Error as error:
            raise ValueError(f"line {line + 1}: its quotes do not pair up ({error})") from None

    def _is_header(self, cells: list[str]) -> bool:
        """Tables that were joined end to end repeat it."""
        first = _undecorated(cells[0])
        return (first == self.names[0] or first in _ALIASES) and all(
            map(str.__eq__, _column_names(cells), self.names)
        )
