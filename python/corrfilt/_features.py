"""The channels that the detector's filters see."""

from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_integer
from ._types import Array


def gradient_features(image: ArrayLike, cell: int = 4, *, channel_axis: int | None = None) -> Array:
    """The strength of edges in each direction in each cell, relative to the cells around it.

    There are 6 directions, or 4 in cells of 1 or 2 pixels.
    The features do not depend on the image's gain, offset or polarity.

    Args:
        cell: The side of a cell in pixels: 1, 2, or a multiple of 3 or 4.
        channel_axis: Sum the edges of these bands, and add a colour channel for each.

    Returns:
        float32, of shape (ceil(rows / cell), ceil(columns / cell), channels).
    """
    pixels = as_array(image, "image", channel_axis)
    return _core.gradient_features(pixels, as_integer(cell, "cell"), channel_axis is not None)
