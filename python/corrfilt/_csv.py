"""Finds a table's columns in a CSV file as people save it, and reads them."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np

from ._csv_numbers import numbers_in
from ._csv_text import text_of, trimmed
from ._distinct import map_text
from ._types import Array, FilePath

type Columns = dict[str, Array]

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


def read_table[Parsed](path: FilePath, parse: Callable[[str], Parsed]) -> Parsed:
    """What `parse` makes of the text. Its errors get the file's name."""
    try:
        return parse(Path(path).read_bytes().decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _undecorated(cell: str) -> str:
    return _DECORATION.sub("", cell).lower()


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
        lines, flat = self._rows()
        kept = self._holds_data(flat)
        lines = lines[kept]

        def cells(name: str) -> list[str]:
            column = flat[self.names.index(name) :: len(self.names)]
            return list(compress(column, kept)) if len(lines) < len(kept) else column

        def values(group: Sequence[str]) -> Array:
            def place(index: int) -> str:
                return f"line {lines[index % len(lines)]}: {group[index // len(lines)]}"

            joined = list(chain.from_iterable(map(cells, group)))
            return numbers_in(joined, self.separator, place).reshape(len(group), -1)

        columns: Columns = {"line": lines}
        for name in set(texts) & set(self.names):
            columns[name] = map_text(lambda x: text_of(trimmed(x)), np.array(cells(name), object))
        for group in numbers:
            if set(group) <= set(self.names):
                columns.update(zip(group, values(group), strict=True))
        return columns

    def _rows(self) -> tuple[Array, list[str]]:
        """Each row's line number, and all the cells, with one in each row for each column."""
        width, lines, flat = len(self.names), [0], []
        body = io.StringIO(self._body, newline="")
        reader = csv.reader(body, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                lines.append(reader.line_num)
                if len(row) == width:
                    flat += row
                elif any(map(trimmed, row[width:])) and not self._is_header(row):
                    line = self._header_line + lines[-1]
                    raise ValueError(f"line {line}: {len(row)} cells, but {width} columns")
                else:
                    flat += (row + [""] * width)[:width]
        except csv.Error as error:
            line = self._header_line + lines[-1] + 1
            raise ValueError(f"line {line}: its quotes do not pair up ({error})") from None
        return self._header_line + np.array(lines)[1:], flat

    def _holds_data(self, flat: list[str]) -> Array:
        """Of each row. Only those with certain words for an image need a closer look."""
        width = len(self.names)
        images = flat[self.names.index("image") :: width]
        words = {"", "image", *_ALIASES, *_SUMMARY_ROWS}
        doubtful = {image for image in set(images) if _undecorated(image) in words}
        kept = np.ones(len(images), bool)
        for index in compress(range(len(images)), map(doubtful.__contains__, images)):
            row = flat[index * width : (index + 1) * width]
            is_summary = trimmed(images[index]).lower() in _SUMMARY_ROWS
            kept[index] = any(map(trimmed, row)) and not is_summary and not self._is_header(row)
        return kept

    def _is_header(self, row: list[str]) -> bool:
        """Tables that were joined end to end repeat it."""
        return all(map(str.__eq__, _column_names(row), self.names, strict=False))
