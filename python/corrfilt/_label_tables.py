"""The table of classified images: image,label and any numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._csv import Sheet, read_table
from ._csv_text import cell_of, format_header, format_rows
from ._tables import BOX_COLUMNS
from ._types import FilePath

_NEEDED = ("image", "label")


def format_table(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """From rows that have the same columns."""
    columns: dict[str, Any] = {name: [row[name] for row in rows] for name in rows[0]}
    for name, values in columns.items():
        columns[name] = list(map(cell_of, values)) if name in _NEEDED else np.array(values)
    scores = [name for name in columns if not name.startswith("shift")]
    return format_header(columns) + format_rows(columns, scores)


def holds_labels_alone(path: FilePath) -> bool:
    """Whether this is such a table, and not one of boxes."""
    try:
        names = read_table(path, lambda text: Sheet(text, [_NEEDED]).names)
    except ValueError:
        return False
    return set(names).isdisjoint(BOX_COLUMNS)


def read_labels(path: FilePath) -> dict[str, str]:
    """Each image's label."""
    return read_table(path, _parse)


def _parse(text: str) -> dict[str, str]:
    labels: dict[str, str] = {}
    columns = Sheet(text, [_NEEDED]).columns(_NEEDED)
    rows = zip(*(columns[name].tolist() for name in ("line", *_NEEDED)), strict=True)
    for line, image, label in rows:
        if not image or not label:
            raise ValueError(f"line {line}: the {'label' if image else 'image'} is missing")
        if labels.setdefault(image, label) != label:
            raise ValueError(f"line {line}: {image} is {label!r} here but {labels[image]!r} above")
    return labels
