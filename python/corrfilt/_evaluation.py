"""Scores detections against true boxes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_boxes, choice
from ._detections import Detections
from ._image_names import match_names
from ._tables import BoxTable
from ._types import Floats


@dataclass(frozen=True)
class Evaluation:
    """How well detections match the truth. A ratio of nothing to nothing counts as 1."""

    average_precision: float
    """The mean, over the true boxes, of the precision at the rank where each is hit."""
    precision: float
    recall: float
    f1: float
    hits: int
    false_alarms: int
    misses: int
    curve: Floats = field(compare=False, repr=False)
    """A row for each detection, best first: its score, and the precision and recall down to it."""


def evaluate(
    found: Detections | Iterable[Detections] | Mapping[str, Detections] | BoxTable,
    truth: ArrayLike | Iterable[ArrayLike] | BoxTable,
    *,
    rule: Literal["overlap", "centre"] = "overlap",
    min_overlap: float = 0.5,
) -> Evaluation:
    """Match detections, best first, to true boxes, each of which can be hit once.

    Average precision wants every peak: detect with `threshold=-inf` for it.

    Args:
        found: The detections of one scene or of several, or of several by image name, or a table.
        truth: To match those: an (n, 4) array, one for each scene, or a table from `read_boxes`.
            If the table has labels, and either side has several, they must agree too.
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
    groups: dict[tuple[str | None, str], int] = {}

    def group(image: str | None, label: str) -> int:
        return groups.setdefault((image, label if by_label else ""), len(groups))

    return Evaluation(
        *_core.evaluate(
            list(map(group, map(same_image.get, detections.images), detections.labels)),
            detections.boxes,
            detections.scores.tolist(),
            list(map(group, objects.images, objects.labels)),
            objects.boxes,
            hit_rule,
            min_overlap,
        )
    )


def _as_tables(found: Any, truth: Any) -> tuple[BoxTable, BoxTable]:
    if isinstance(truth, BoxTable):
        if isinstance(found, BoxTable):
            return found, truth
        if isinstance(found, Mapping):
            return _join(found), truth
        if isinstance(found, Detections) and len(set(truth.images)) <= 1:
            return _join({"": found}), replace(truth, images=np.full(len(truth), ""))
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
    return _join(dict(enumerate(scenes))), objects


def _join(scenes: Mapping[Any, Detections]) -> BoxTable:
    rows = [row for name, found in scenes.items() for row in found.rows(str(name))]
    return BoxTable(
        images=np.array([row.image for row in rows], dtype=str),
        boxes=as_boxes([row[1:5] for row in rows], "found"),
        labels=np.array([row.label for row in rows], dtype=str),
        scores=np.array([row.score for row in rows]),
    )
