"""The core knows labels as text. A note in the model turns them back into what they were."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

_READERS: dict[str, Callable[[str], Any]] = {
    "integer": int,
    "boolean": lambda text: text == "True",
    "float": float,
}


def _kind(label: Any) -> str | None:
    if isinstance(label, str):
        return "text"
    if isinstance(label, bool | np.bool_):
        return "boolean"
    if isinstance(label, Integral):
        return "integer"
    return "float" if isinstance(label, Real) and float(label).is_integer() else None


def note_on(labels: Sequence[Any]) -> dict[str, str]:
    """The metadata for a model with these labels."""
    kind = _kind(labels[0]) if labels else "text"
    # Labels that are all of one type, other than a float's, are all of one kind.
    for label in labels[:1] if kind != "float" and len(set(map(type, labels))) == 1 else labels:
        if kind is None or _kind(label) != kind:
            raise ValueError(f"labels holds {label!r} but must be all strings or all integers")
    return {} if kind in ("text", None) else {"label_type": str(kind)}


def as_text(labels: Sequence[Any]) -> list[str]:
    """Labels that `note_on` has passed, as the core knows them."""
    return list(map({label: str(label) for label in set(labels)}.__getitem__, labels))


def typed(names: Sequence[str], metadata: Mapping[str, str]) -> list[Any]:
    return list(map(_READERS.get(metadata.get("label_type", ""), str), names))


def as_labels(labels: Any) -> list[Any]:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise ValueError(f"labels is {labels!r} but must be a sequence with one for each image")
    return list(labels.tolist() if isinstance(labels, np.ndarray) else labels)
