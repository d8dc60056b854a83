"""The peaks of a correlation plane, and how sharp they are. NaN values are passed over."""

import math

from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_count, as_integer, as_number
from ._results import Peaks


def find_peaks(
    plane: ArrayLike,
    threshold: float | None = None,
    *,
    min_distance: float = 0,
    max_peaks: int | None = None,
    subpixel: bool = False,
) -> Peaks:
    """The local maxima among 8 neighbours, highest first, borders included.

    A plateau is one peak, at its centroid. A constant plane of more than one value has none.

    Args:
        threshold: The least value of a peak.
        min_distance: A peak nearer than this to a higher one that is kept is dropped.
        max_peaks: How many to keep.
        subpixel: Move each peak to the top of a parabola along each axis.
    """
    least = -math.inf if threshold is None else as_number(threshold, "threshold")
    table = _core.find_peaks(
        as_array(plane, "plane"),
        least,
        as_number(min_distance, "min_distance"),
        as_count(max_peaks, "max_peaks"),
        bool(subpixel),
    )
    return Peaks(table[:, :2], table[:, 2])


def psr(plane: ArrayLike, *, peak_radius: int = 2, sidelobe_radius: int | None = 10) -> float:
    """Peak-to-sidelobe ratio: (largest value - mean of the sidelobes) / their standard deviation.

    The sidelobes lie within `sidelobe_radius` rows and columns of the peak (anywhere, for None),
    and beyond `peak_radius`. They end at the plane's edge.
    """
    return _core.psr(
        as_array(plane, "plane"),
        as_integer(peak_radius, "peak_radius"),
        as_count(sidelobe_radius, "sidelobe_radius"),
    )


def pce(plane: ArrayLike) -> float:
    """Peak-to-correlation energy: the square of the largest value over the sum of all squares."""
    return _core.pce(as_array(plane, "plane"))
