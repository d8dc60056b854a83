"""A scene and its scores at a size that can be drawn, however large the scene is."""

import math
from typing import Any

import numpy as np

from .._detect_options import DetectOptions
from .._detector import Detector
from .._lazy_arrays import fetch
from .._windows import Search

# A larger scene is drawn smaller, with about a quarter as many.
MOST_DRAWN_PIXELS = 200_000_000
_ROWS_AT_ONCE = 512
_WIDEST_GRID = 840  # Every cell of up to 8 pixels divides it.


def overview(scene: Any) -> tuple[Any, int]:
    """Every pixel, or every so many of each row and column; and that step."""
    if (step := _step(scene)) == 1:
        return scene[:], 1
    rows = step * math.ceil(_ROWS_AT_ONCE / step)
    bands = (fetch(scene, slice(top, top + rows)) for top in range(0, scene.shape[0], rows))
    return np.concatenate([band[::step, ::step].copy() for band in bands]), step


def score_overview(detector: Detector, scene: Any) -> Any:
    """The score map or, of a huge scene, the best score in each block of it."""
    if (step := _step(scene)) == 1:
        return detector.score_map(scene[:])
    # Features are pooled on cells that start at the corner, so each window starts where they do.
    cells = (template.cell for label in detector.labels_ for template in label.templates)
    grid = math.gcd(math.lcm(*cells), _WIDEST_GRID)
    best = np.zeros([-(-side // step) for side in scene.shape[:2]], np.float32)
    for window in Search(detector, DetectOptions()).windows(scene, None):
        key = tuple(slice(span.start // grid * grid, span.stop) for span in window.key)
        scores, reached = detector.score_map(fetch(scene, key)), []
        for axis in (0, 1):
            start, length = window.part[axis::2]
            blocks, firsts = np.unique(np.arange(start, start + length) // step, return_index=True)
            scores = scores.swapaxes(0, axis)[start - key[axis].start :][:length]
            scores = np.fmax.reduceat(scores, firsts).swapaxes(0, axis)
            reached.append(slice(blocks[0], blocks[-1] + 1))
        np.fmax(best[*reached], scores, out=best[*reached])
    return best


def _step(scene: Any) -> int:
    """How many of a scene's rows or columns go to one of its picture."""
    excess = math.prod(scene.shape[:2]) / MOST_DRAWN_PIXELS
    return 1 if excess <= 1 else math.ceil(2 * math.sqrt(excess))
