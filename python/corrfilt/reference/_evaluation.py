"""Detections against true boxes."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .._types import Floats


@dataclass(frozen=True, eq=False)
class Evaluation:
    average_precision: float
    precision: float
    recall: float
    f1: float
    hits: int
    false_alarms: int
    misses: int
    curve: Floats


def evaluate(
    found: Any,
    truth: Any,
    *,
    rule: Literal["overlap", "centre"] = "overlap",
    min_overlap: float = 0.5,
) -> Evaluation:
    """For the detections of one scene or of a list, and arrays of boxes. Neither side is empty."""
    scenes = [(found, truth)] if hasattr(found, "boxes") else list(zip(found, truth, strict=True))
    scores, is_hit = [], []
    for detections, boxes in scenes:
        unclaimed = list(np.asarray(boxes, float))
        for i in np.argsort(-detections.scores, kind="stable"):
            fits = [_fit(detections.boxes[i], box, rule, min_overlap) for box in unclaimed]
            scores.append(detections.scores[i])
            is_hit.append(max(fits, default=-1) >= 0)
            if is_hit[-1]:
                del unclaimed[np.argmax(fits)]

    order = np.argsort(np.negative(scores), kind="stable")
    ranked, objects = np.take(is_hit, order), sum(len(boxes) for _, boxes in scenes)
    hits = ranked.cumsum()
    precision, recall = hits / np.arange(1, len(hits) + 1), hits / objects
    return Evaluation(
        average_precision=precision[ranked].sum() / objects,
        precision=precision[-1],
        recall=recall[-1],
        f1=2 * hits[-1] / (len(hits) + objects),
        hits=hits[-1],
        false_alarms=len(hits) - hits[-1],
        misses=objects - hits[-1],
        curve=np.column_stack([np.take(scores, order), precision, recall]),
    )


def _fit(found: Floats, true: Floats, rule: str, min_overlap: float) -> float:
    """Not negative for a hit, and the larger the better."""
    (corner, size), (true_corner, true_size) = found.reshape(2, 2), true.reshape(2, 2)
    if rule == "overlap":
        ends = np.minimum(corner + size, true_corner + true_size)
        shared = (ends - np.maximum(corner, true_corner)).clip(0).prod()
        return float(shared / (size.prod() + true_size.prod() - shared) - min_overlap)
    if abs(size[0] - true_size[0]) > true_size[0] / 4:
        return -1
    apart = (corner + size / 2 - true_corner - true_size / 2) / true_size
    return float(0.25**2 - apart @ apart)
