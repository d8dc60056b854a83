"""`corrfilt demo`"""

import time
from argparse import Namespace

import numpy as np

from .. import _drawing
from .._detector import Detector
from .._extras import import_extra
from ._outputs import check_outputs, write_result
from ._terminal import say

_EXAMPLES = [(19, 31, 51, 47), (242, 92, 57, 55), (132, 176, 45, 44)]
_ZOOM = 2


def run(options: Namespace) -> int:
    output = options.output
    coins = import_extra("skimage.data", "demo", "the demo's photograph").coins
    check_outputs([output], [])

    photograph, detector = coins(), Detector()
    start = time.perf_counter()
    detector.fit_scenes([photograph], [_EXAMPLES])
    trained = time.perf_counter()
    found = detector.detect(photograph)
    scanned = time.perf_counter()

    picture = _drawing.picture_of(photograph, _ZOOM)
    centres = found.boxes[:, :2] + found.boxes[:, 2:] / 2
    examples = np.array(_EXAMPLES, dtype=np.float64)
    for box, centre, score in zip(found.boxes, centres, found.scores, strict=True):
        inside = (examples[:, :2] < centre) & (centre < examples[:, :2] + examples[:, 2:])
        if inside.all(axis=1).any():
            _drawing.draw_box(picture, _ZOOM * box, "example", _drawing.LABEL_COLOURS[1])
        else:
            _drawing.draw_box(picture, _ZOOM * box, f"{score:.2f}", _drawing.LABEL_COLOURS[0])
    write_result(_drawing.as_png(picture), output)
    say(
        f"Learned from {len(_EXAMPLES)} coins in {1e3 * (trained - start):.0f} ms, and found "
        f"{len(found)} in {1e3 * (scanned - trained):.1f} ms. Wrote {output}"
    )
    return 0
