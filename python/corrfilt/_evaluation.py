"""Scores detections against true boxes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_boxes, as_number, choice
from ._detections import Detections
from ._frames import Frame
from ._image_names import match_names
from ._tables import BoxTable
from ._types import Floats

Result: TypeAlias = tuple[Frame, Detections]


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

    Average precision needs every peak: detect with `threshold=-inf` for it.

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

    labelled = any(objects.labels) and any(detections.labels)
    by_label = labelled and max(len(set(detections.labels)), len(set(objects.labels))) > 1
    same_image = match_names(detections.images.tolist(), objects.images.tolist())
    groups: dict[tuple[str | None, str, int], int] = {}
    found_frames, true_frames = _frames(detections, objects)

    def group(image: str | None, label: str, frame: int) -> int:
        return groups.setdefault((image, label if by_label else "", frame), len(groups))

    images = map(same_image.get, detections.images)
    return Evaluation(
        *_core.evaluate(
            list(map(group, images, detections.labels, found_frames)),
            detections.boxes,
            detections.scores.tolist(),
            list(map(group, objects.images, objects.labels, true_frames)),
            objects.boxes,
            hit_rule,
            as_number(min_overlap, "min_overlap"),
        )
    )


def _frames(found: BoxTable, truth: BoxTable) -> tuple[list[int], list[int]]:
    if found.frames is not None and truth.frames is not None:
        return found.frames.tolist(), truth.frames.tolist()
    for table, other, lacking in (found, truth, "truth"), (truth, found, "detections"):
        if table.frames is None or not len(other):
            continue
        shared = match_names(table.images.tolist(), other.images.tolist())
        first: dict[str, int] = {}
        for image, frame in zip(table.images.tolist(), table.frames.tolist(), strict=True):
            if first.setdefault(image, frame) != frame and image in shared:
                raise ValueError(
                    f"{image!r} has boxes in several frames, so the {lacking} must have a frame "
                    "column too"
                )
    return [0] * len(found), [0] * len(truth)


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
    rows = [row for name, _, found in scenes for row in found.rows(name)]
    return BoxTable(
        images=np.array([row.image for row in rows], dtype=str),
        boxes=as_boxes([row[1:5] for row in rows], "found"),
        labels=np.array([row.label for row in rows], dtype=str),
        scores=np.array([row.score for row in rows]),
        frames=np.array([frame for _, frame, found in scenes for _ in range(len(found))], int),
    )
