"""The table of classified images: image,label and any numbers."""

from collections.abc import Mapping, Sequence
from itertools import starmap
from typing import Any

from ._csv import Sheet, format_rows, inert, read_table, text_of, two_places
from ._tables import BOX_COLUMNS
from ._types import FilePath

_NEEDED = ("image", "label")


def format_table(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """From rows that have the same columns."""

    def cell(name: str, value: Any) -> str:
        if name in _NEEDED:
            return inert(value)
        return two_places(value) if name.startswith("shift") else f"{value:.6f}"

    return format_rows([list(rows[0]), *(list(starmap(cell, row.items())) for row in rows)])


def holds_labels_alone(path: FilePath) -> bool:
    """Whether this is such a table, and not one of boxes."""
    try:
        names = read_table(path, lambda lines: Sheet(lines, [_NEEDED]).names)
    except ValueError:
        return False
    return set(names).isdisjoint(BOX_COLUMNS)


def read_labels(path: FilePath) -> dict[str, str]:
    """Each image's label."""
    return read_table(path, _parse)


def _parse(lines: list[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for line, row in Sheet(lines, [_NEEDED]).records(_NEEDED):
        image, label = (text_of(row[name]) for name in _NEEDED)
        if not image or not label:
            raise ValueError(f"line {line}: the {'label' if image else 'image'} is missing")
        if labels.setdefault(image, label) != label:
            raise ValueError(f"line {line}: {image} is {label!r} here but {labels[image]!r} above")
    return labels
