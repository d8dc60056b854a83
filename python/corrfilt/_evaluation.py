"""Scores detections against true boxes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_boxes, as_number, choice
from ._detections import Detections
from ._distinct import distinct
from ._frames import Frame
from ._image_names import match_names
from ._tables import BoxTable
from ._types import Array, Floats

type Result = tuple[Frame, Detections]


@dataclass(frozen=True)
class Evaluation:
    """How well detections match the truth. A ratio of nothing to nothing counts as 1."""

    average_precision: float
    """The mean, over the true boxes, of the precision at the rank where each is hit."""
    precision: float
    """hits / (hits + false_alarms)"""
    recall: float
    """hits / (hits + misses)"""
    f1: float
    """The harmonic mean of precision and recall."""
    hits: int
    false_alarms: int
    misses: int
    curve: Floats = field(compare=False, repr=False)
    """A row for each detection, best first: its score, and the precision and recall down to it."""


def evaluate(
    found: Detections | Iterable[Detections | Result] | Mapping[str, Detections] | BoxTable,
    truth: ArrayLike | Iterable[ArrayLike] | BoxTable,
    *,
    rule: Literal["overlap", "centre"] = "overlap",
    min_overlap: float = 0.5,
) -> Evaluation:
    """Match detections, best first, to true boxes, each of which can be hit once.

    Average precision needs every peak: detect with `threshold=-inf` for it. Boxes are
    compared as they are turned, and those without an angle are upright.

    Args:
        found: The detections of one scene or of several, or of several by image name, or a table,
            or what `detect_sequence` gives.
        truth: The true boxes: an (n, 4) array, one such array for each scene, or a `BoxTable`.
            If the table has labels, and either side has several, they must agree too. So must
            the frames of a video or stack.
        rule: With "overlap", a hit needs an intersection over union of `min_overlap`. With
            "centre", it needs its centre in the ellipse about the true one whose half-axes are a
            quarter of the true size, and its width within a quarter of the true one.
    """
    hit_rule = _core.HitRule[choice(rule, "rule", _core.HitRule.__members__)]
    detections, objects = _as_tables(found, truth)
    if detections.scores is None:
        raise ValueError("the detections have no score column; are they the true boxes?")

    found_groups, true_groups = _groups(detections, objects)
    return Evaluation(
        *_core.evaluate(
            found_groups,
            _rows(detections, detections.scores),
            true_groups,
            _rows(objects, np.zeros(len(objects))),
            hit_rule,
            as_number(min_overlap, "min_overlap"),
        )
    )


def _rows(table: BoxTable, scores: Floats) -> Floats:
    angles = np.zeros(len(table)) if table.angles is None else table.angles
    return np.column_stack([as_boxes(table.boxes, "boxes"), scores, angles])


def _groups(found: BoxTable, truth: BoxTable) -> list[Array]:
    """For the rows of each, a number that is the same for those that may match."""
    (found_names, found_images), (true_names, true_images) = map(
        distinct, (found.images, truth.images)
    )
    matches, places = match_names(found_names, true_names), {n: i for i, n in enumerate(true_names)}
    among_true = [places[matches[name]] if name in matches else len(places) for name in found_names]
    groups = np.concatenate([np.array(among_true, np.int64)[found_images], true_images])
    keys = []
    labels = [distinct(table.labels)[0] for table in (found, truth)]
    if all(map(any, labels)) and max(map(len, labels)) > 1:
        keys.append(np.concatenate([found.labels, truth.labels]))
    if found.frames is not None and truth.frames is not None:
        keys.append(np.concatenate([found.frames, truth.frames]))
    else:
        _check_for_one_frame(found, truth, "truth")
        _check_for_one_frame(truth, found, "detections")
    for values, indices in map(distinct, keys):
        groups = groups * len(values) + indices
    return [groups[: len(found)], groups[len(found) :]]


def _check_for_one_frame(table: BoxTable, other: BoxTable, lacking: str) -> None:
    if table.frames is None or not len(other):
        return
    names, images = distinct(table.images)
    shared = match_names(names, distinct(other.images)[0])
    some_frame = np.empty(len(names), table.frames.dtype)
    some_frame[images] = table.frames
    for name in distinct(table.images[table.frames != some_frame[images]])[0]:
        if name in shared:
            raise ValueError(
                f"{name!r} has boxes in several frames, so the {lacking} must have a frame "
                "column too"
            )


def _as_tables(found: Any, truth: Any) -> tuple[BoxTable, BoxTable]:
    if not isinstance(found, Detections | BoxTable | Mapping):
        # The frames' pixels are not kept.
        found = [(x[0].image, x[0].index, x[1]) if isinstance(x, tuple) else x for x in found]
        if isinstance(truth, BoxTable) and all(isinstance(x, tuple) for x in found):
            return _join(found), _unnamed_if(not any(x[0] for x in found), truth)
        found = [x[2] if isinstance(x, tuple) else x for x in found]
    if isinstance(truth, BoxTable):
        if isinstance(found, BoxTable):
            return found, truth
        if isinstance(found, Mapping):
            return _join_stills(found), truth
        if isinstance(found, Detections) and len(set(truth.images)) <= 1:
            return _join_stills({"": found}), _unnamed_if(True, truth)
        raise ValueError("truth is a table, so found must be a table or a dict by image name")
    if isinstance(found, BoxTable | Mapping):
        raise ValueError("found names its images, so truth must be a table from read_boxes")

    scenes = [found] if isinstance(found, Detections) else list(found)
    arrays = [
        as_boxes(boxes, "truth") for boxes in ([truth] if isinstance(found, Detections) else truth)
    ]
    if len(arrays) != len(scenes):
        raise ValueError(f"truth has boxes for {len(arrays)} scenes but found has {len(scenes)}")
    images = np.repeat(np.arange(len(arrays)).astype(str), [len(boxes) for boxes in arrays])
    objects = BoxTable(
        images, np.vstack([np.empty((0, 4)), *arrays]), np.full(len(images), ""), None
    )
    return _join_stills(dict(enumerate(scenes))), objects


def _unnamed_if(found_is_unnamed: bool, truth: BoxTable) -> BoxTable:
    """Detections in arrays belong to the truth's only image."""
    if not found_is_unnamed or len(set(truth.images)) > 1:
        return truth
    return replace(truth, images=np.full(len(truth), ""))


def _join_stills(scenes: Mapping[Any, Detections]) -> BoxTable:
    return replace(_join([(str(name), 0, found) for name, found in scenes.items()]), frames=None)


def _join(scenes: list[tuple[str, int, Detections]]) -> BoxTable:
    names, frames, found = zip(*scenes, strict=True) if scenes else ((), (), ())
    counts = list(map(len, found))

    def joined(arrays: Iterable[Array], *shape: int) -> Array:
        return np.concatenate([array for array in arrays if len(array)] or [np.empty((0, *shape))])

    return BoxTable(
        images=np.array(names, dtype=str).repeat(counts),
        boxes=joined((x.boxes for x in found), 4),
        labels=joined(x.labels for x in found).astype(str),
        scores=joined(x.scores for x in found),
        frames=np.array(frames, dtype=np.int64).repeat(counts),
        angles=joined(x.angles for x in found),
    )
