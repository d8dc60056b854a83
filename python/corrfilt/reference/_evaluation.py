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
            box, angle = detections.boxes[i], detections.angles[i]
            fits = [_fit(box, angle, true, rule, min_overlap) for true in unclaimed]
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


def _fit(found: Floats, angle: float, true: Floats, rule: str, min_overlap: float) -> float:
    """Not negative for a hit, and the larger the better."""
    (corner, size), (true_corner, true_size) = found.reshape(2, 2), true.reshape(2, 2)
    if rule == "overlap":
        shared = _shared_area(found, angle, true)
        return float(shared / (size.prod() + true_size.prod() - shared) - min_overlap)
    if abs(size[0] - true_size[0]) > true_size[0] / 4:
        return -1
    apart = (corner + size / 2 - true_corner - true_size / 2) / true_size
    return float(0.25**2 - apart @ apart)


def _shared_area(found: Floats, angle: float, true: Floats) -> float:
    """The turned box's outline is cut along each side of the true one. Points are x + iy."""
    x, y, width, height = found
    corners = np.array([-1, 1, 1, -1]) * width / 2 + 1j * np.array([-1, -1, 1, 1]) * height / 2
    outline = complex(x + width / 2, y + height / 2) + corners * np.exp(-1j * np.radians(angle))
    first, last = complex(*true[:2]), complex(*(true[:2] + true[2:]))
    for point, inward in (first, 1), (first, 1j), (last, -1), (last, -1j):
        depths, kept = ((outline - point) / inward).real, []
        for i in range(len(outline)):
            if (depths[i - 1] < 0) != (depths[i] < 0):
                share = depths[i] / (depths[i] - depths[i - 1])
                kept.append(outline[i] + share * (outline[i - 1] - outline[i]))
            if depths[i] >= 0:
                kept.append(outline[i])
        outline = np.array(kept)
    return float(abs((outline.conj() * np.roll(outline, -1)).imag.sum()) / 2)
