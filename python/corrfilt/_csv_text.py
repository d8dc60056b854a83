"""How our tables are written, so that text stays text."""

import csv
import io
import re
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache

from . import _core
from ._types import Array

# A spreadsheet runs a cell that starts so as a formula, unless an apostrophe comes first. Text that
# already has apostrophes there gets one more, so that reading can always take one away.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def format_header(names: Iterable[str]) -> bytes:
    return ",".join(names).encode() + b"\r\n"


def format_rows(columns: Mapping[str, list[bytes] | Array], scores: Container[str]) -> bytes:
    """From the cells of text, and arrays of numbers: `scores` to six places, and others to two."""
    return _core.join_rows(list(columns.values()), [name in scores for name in columns])


@lru_cache(maxsize=1024, typed=True)
def cell_of(value: str | int) -> bytes:
    """With any quotes and apostrophe that it needs. A file's name keeps bytes that are no UTF-8."""
    text, line = str(value), io.StringIO()
    csv.writer(line).writerow([f"'{text}" if _FORMULA.match(text) else text, ""])
    return line.getvalue().removesuffix(",\r\n").encode(errors="surrogateescape")


def text_of(cell: str) -> str:
    """Without that apostrophe."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def trimmed(cell: str) -> str:
    return cell.rstrip("\0").strip()
