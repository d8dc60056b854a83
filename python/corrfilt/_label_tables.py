"""The table of classified images: image,label and any numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._csv import Sheet, read_table
from ._csv_text import LINE_END, PLACE_FORMAT, SCORE_FORMAT, cell_of, encoded, to_two_places
from ._tables import BOX_COLUMNS
from ._types import FilePath

_NEEDED = ("image", "label")


def format_table(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """From rows that have the same columns."""

    def cells(name: str) -> list[str]:
        values = [row[name] for row in rows]
        if name in _NEEDED:
            return list(map(cell_of, values))
        if name.startswith("shift"):
            return [PLACE_FORMAT % value for value in to_two_places(np.array(values)).tolist()]
        return [SCORE_FORMAT % value for value in values]

    lines = [tuple(rows[0]), *zip(*map(cells, rows[0]), strict=True)]
    return encoded("".join(",".join(line) + LINE_END for line in lines))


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
    columns = Sheet(lines, [_NEEDED]).columns(_NEEDED)
    rows = zip(*(columns[name].tolist() for name in ("line", *_NEEDED)), strict=True)
    for line, image, label in rows:
        if not image or not label:
            raise ValueError(f"line {line}: the {'label' if image else 'image'} is missing")
        if labels.setdefault(image, label) != label:
            raise ValueError(f"line {line}: {image} is {label!r} here but {labels[image]!r} above")
    return labels
