"""How our tables are written, so that text stays text."""

import csv
import io
import re
from functools import lru_cache

import numpy as np

from ._types import Floats

# A spreadsheet runs a cell that starts so as a formula, unless an apostrophe comes first. Text that
# already has apostrophes there gets one more, so that reading can always take one away.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

LINE_END = "\r\n"
PLACE_FORMAT = "%.10g"
SCORE_FORMAT = "%.6f"


@lru_cache(maxsize=1024)
def cell_of(text: str) -> str:
    """With any quotes and apostrophe that it needs."""
    line = io.StringIO()
    csv.writer(line).writerow([f"'{text}" if _FORMULA.match(text) else text, ""])
    return line.getvalue().removesuffix("," + LINE_END)


def text_of(cell: str) -> str:
    """Without that apostrophe."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def to_two_places(values: Floats) -> Floats:
    return np.asarray(values, np.float64).round(2) + 0.0  # Which turns -0 into 0.


def encoded(table: str) -> bytes:
    """In UTF-8, but for the bytes of a file name that is not."""
    return table.encode(errors="surrogateescape")
