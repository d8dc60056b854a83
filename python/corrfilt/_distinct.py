"""A long column of text has few values, and work on each is done once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._types import Array


def distinct(column: Array) -> tuple[list[Any], Array]:
    """Its values in the order in which they come, and the index among them of each row's."""
    column = np.asarray(column)
    # Rows of one image mostly follow each other.
    is_new = np.ones(len(column), bool)
    is_new[1:] = column[1:] != column[:-1]
    runs = column[is_new].tolist()
    places = {value: place for place, value in enumerate(dict.fromkeys(runs))}
    indices = np.fromiter(map(places.__getitem__, runs), np.int64, len(runs))
    return list(places), indices[is_new.cumsum() - 1]


def map_text(change: Callable[[Any], str], column: Array) -> Array:
    values, indices = distinct(column)
    changed: Array = np.array(list(map(change, values)), dtype=str)[indices]
    return changed
