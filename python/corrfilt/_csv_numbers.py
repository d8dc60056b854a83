"""Numbers as spreadsheets write them, with either decimal mark and with thousands separators."""

import re
from collections.abc import Callable

import numpy as np

from . import _core
from ._csv_text import trimmed
from ._types import Floats

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?:([.,])\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def numbers_in(cells: list[str], separator: str, place: Callable[[int], str]) -> Floats:
    """NaN for an empty cell. `place` names the cell at an index, for errors."""
    text = "".join(cells)
    # Each step is skipped if the text has nothing for it, since a table may have millions of cells.
    if not text.isascii():
        cells = [cell.replace("\N{MINUS SIGN}", "-") for cell in cells]
    if not text.isprintable() or " " in text or "'" in text or ("." in text and "," in text):
        cells = [_ungrouped(trimmed(cell)) for cell in cells]
    # Only a table's other numbers can tell whether 1,234 is a thousand or one.
    used = [mark for mark in ".," if mark in text]
    marks = {m for m in used if any(m in cell and not _THOUSANDS.fullmatch(cell) for cell in cells)}
    marks = marks or ({"."} if separator == "," else set())
    for mark in (mark for mark in used if marks != {mark}):
        for index, cell in enumerate(cells):
            if cell[-4:-3] == mark and _THOUSANDS.fullmatch(cell):
                raise ValueError(
                    f"{place(index)} is {cell!r}, which may be thousands or decimals; write "
                    "numbers without a thousands separator"
                )
    plain = [cell.replace(",", ".") for cell in cells] if "," in text else cells
    values = _core.parse_numbers(plain)
    for index in np.flatnonzero(~np.isfinite(values)).tolist():
        if cells[index]:
            raise ValueError(f"{place(index)} is {cells[index]!r} but must be a number")
    return values


def _ungrouped(cell: str) -> str:
    """Without thousands separators that cannot be decimal marks."""
    match = _GROUPED.fullmatch(cell)
    is_clear = match and match[1] != match[2] and (match[2] or match[1] not in ".,")
    return cell.replace(match[1], "") if match and is_clear else cell
