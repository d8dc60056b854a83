"""Boxes in the COCO format, as labelling tools export it."""

import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple


class Annotation(NamedTuple):
    place: str
    image: str
    label: str
    box: list[float]
    angle: float
    score: float


def annotations_in(text: str) -> Iterator[Annotation]:
    """But for crowds, which are regions with many objects. A missing score is NaN."""
    try:
        document = json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply to be a COCO file") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: it is not valid JSON ({error.msg})") from None
    images = _names(document, "images", "file_name")
    labels = _names(document, "categories", "name") if "categories" in document else {}
    for number, entry in enumerate(_entries(document, "annotations"), 1):
        place = f"annotation {number}" + (f" (id {entry['id']})" if "id" in entry else "")
        if entry.get("iscrowd") in (1, "1"):
            continue
        try:
            yield _annotation(place, entry, images, labels)
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None


def _annotation(
    place: str, entry: dict[str, Any], images: dict[str, str], labels: dict[str, str]
) -> Annotation:
    def look_up(field: str, names: dict[str, str], kind: str) -> str:
        if str(entry.get(field)) not in names:
            raise ValueError(f"its {field} is {entry.get(field)!r}, which is not among the {kind}")
        return names[str(entry[field])]

    box, attributes = entry.get("bbox"), entry.get("attributes")
    if not isinstance(box, list) or len(box) != 4:
        raise ValueError(f"its bbox is {box!r} but must be [x, y, width, height]")
    # CVAT turns a box clockwise about its centre.
    rotation = attributes.get("rotation", 0) if isinstance(attributes, dict) else 0
    return Annotation(
        place,
        look_up("image_id", images, "images"),
        look_up("category_id", labels, "categories")
        if labels
        else str(entry.get("category_id", "")),
        [_number(value, "bbox") for value in box],
        -_number(rotation, "rotation"),
        math.nan if entry.get("score") is None else _number(entry["score"], "score"),
    )


def _entries(document: Any, field: str) -> list[dict[str, Any]]:
    entries = document.get(field) if isinstance(document, dict) else None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError(f"it has no list of {field}, so it is not a COCO data set")
    return entries


def _names(document: Any, field: str, key: str) -> dict[str, str]:
    """By their ids as text, since tools write the same id as a number here and a string there."""
    names: dict[str, str] = {}
    for number, entry in enumerate(_entries(document, field), 1):
        if entry.get("id") is None or entry.get(key) is None:
            raise ValueError(f"item {number} of its {field} must have an id and a {key}")
        name = str(entry[key]).strip()
        if names.setdefault(str(entry["id"]), name) != name:
            raise ValueError(f"two of its {field} have the id {entry['id']!r}")
    return names


def _number(value: Any, field: str) -> float:
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"its {field} holds {value!r}, which is not a number")
    return number
