"""The options of a search, on their way to the core."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_count, as_number, as_optional_number
from ._types import Array


class DetectOptions(NamedTuple):
    """Those of `Detector.detect`, but for the mask. They can be pickled."""

    threshold: float | None = None
    false_alarms: float | None = None
    max_detections: int | None = None
    max_overlap: float = _core.default_max_overlap
    angle_range: tuple[float, float] | None = None
    angle_step: float | None = None
    scale_range: tuple[float, float] | None = None
    scale_step: float | None = None

    def native(self) -> _core.DetectOptions:
        return _core.DetectOptions(
            as_optional_number(self.threshold, "threshold"),
            as_optional_number(self.false_alarms, "false_alarms"),
            as_count(self.max_detections, "max_detections"),
            as_number(self.max_overlap, "max_overlap"),
            _range(self.angle_range, "angle_range"),
            as_optional_number(self.angle_step, "angle_step"),
            _range(self.scale_range, "scale_range"),
            as_optional_number(self.scale_step, "scale_step"),
        )


def as_mask(mask: ArrayLike | None) -> Array | None:
    """Bytes that are zero where the mask is zero or NaN."""
    if mask is None:
        return None
    array = as_array(mask, "mask")
    if array.ndim != 2 or array.dtype.kind not in "buif":
        raise ValueError(
            f"mask has shape {array.shape} and type {array.dtype} but must be (rows, columns) of "
            "booleans or numbers"
        )
    if array.itemsize > 1:
        array = (array > 0) | (array < 0)
    return array.view(np.uint8)


def _range(ends: tuple[float, float] | None, name: str) -> tuple[float, float] | None:
    if ends is None:
        return None
    try:
        low, high = np.asarray(ends, dtype=np.float64).tolist()
        return float(low), float(high)
    except TypeError, ValueError:
        raise ValueError(f"{name} is {ends!r} but must be two numbers: low, high") from None
