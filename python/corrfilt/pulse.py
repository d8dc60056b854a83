"""Pulse images, their signatures and their salient points.

A neuron for each pixel fires sooner the brighter it is, and when its neighbours have just fired.
Colour becomes luminance. A pixel that is NaN or masked has no neuron, like those outside the image.

The functions share these arguments:

    model: "scm", "icm" or "pcnn"; or an `SCM`, `ICM` or `PCNN` with constants of your own.
    steps: The number of steps that the network runs.
    data_range: (low, high): the values of black and white. One number is `high`. If
        None: 0 to 255 for uint8, 0 to 1 for floats and booleans, and an error for other types.
        Pixels outside it are an error.
"""

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_count, as_images, as_integer, as_number
from ._pulse_models import ICM, PCNN, SCM, DataRange, Kind, Model
from ._pulse_options import as_grid, as_kind, as_options, scaled_if_masked
from ._results import Peaks
from ._types import Array, Floats, Images

__all__ = [
    "ICM",
    "PCNN",
    "SCM",
    "features",
    "first_firing",
    "images",
    "salient_points",
    "signature",
    "signatures",
]


def images(
    image: ArrayLike, model: Model = "scm", steps: int = 37, data_range: DataRange = None
) -> Array:
    """(steps, rows, columns): whether each neuron fired in each step."""
    pixels = as_array(scaled_if_masked(image, data_range), "image")
    pulses = _core.pulse_images(pixels, as_options(model, steps, data_range, [pixels]))
    return np.moveaxis(pulses, -1, 0).view(np.bool_)


def first_firing(
    image: ArrayLike, model: Model = "scm", steps: int = 37, data_range: DataRange = None
) -> Array:
    """(rows, columns): the step, counted from 1, in which each neuron first fired; 0 for never."""
    pixels = as_array(scaled_if_masked(image, data_range), "image")
    return _core.first_firing(pixels, as_options(model, steps, data_range, [pixels]))


def signature(
    image: ArrayLike,
    kind: Kind = "entropy",
    model: Model = "scm",
    steps: int = 37,
    data_range: DataRange = None,
    *,
    grid: tuple[int, int] = (1, 1),
) -> Floats:
    """(steps,): a number for each pulse image, none of which is stored.

    Args:
        kind: For a step in which a share p of the neurons fire, "time" gives p, "entropy"
            -p log2 p - (1 - p) log2 (1 - p), and "deviation" sqrt(p (1 - p)).
        grid: Cuts the pulse images evenly into these rows and columns of parts. Their signatures
            follow each other in reading order.
    """
    pixels = as_array(scaled_if_masked(image, data_range), "image")
    return _core.signature(
        pixels, as_kind(kind), as_options(model, steps, data_range, [pixels]), as_grid(grid)
    )


def signatures(
    images: Images,
    kind: Kind = "entropy",
    model: Model = "scm",
    steps: int = 37,
    data_range: DataRange = None,
    *,
    grid: tuple[int, int] = (1, 1),
) -> Floats:
    """(n, steps): the `signature` of each image, made in parallel. Their sizes may differ."""
    arrays = as_images(scaled_if_masked(images, data_range), "images")
    return _core.signatures(
        arrays, as_kind(kind), as_options(model, steps, data_range, arrays), as_grid(grid)
    )


def salient_points(
    image: ArrayLike,
    max_points: int | None = 10,
    *,
    scale: float = 2,
    model: Model = "scm",
    steps: int = 37,
    data_range: DataRange = None,
) -> Peaks:
    """The centres of regions that fire later than all that surrounds them, strongest first.

    Those are dark marks in bright surroundings: on a face, mostly the eyes, nostrils and mouth.

    Args:
        scale: The radius, in pixels, of the regions that stand out most. 2 suits a face that is
            100 pixels wide. Points are at least three times this apart.
    """
    pixels = as_array(scaled_if_masked(image, data_range), "image")
    rows, columns, values = _core.salient_points(
        pixels,
        as_count(max_points, "max_points"),
        as_number(scale, "scale"),
        as_options(model, steps, data_range, [pixels]),
    )
    return Peaks(np.column_stack([rows, columns]), values)


def features(image: ArrayLike, cell: int = 4, *, channel_axis: int | None = None) -> Array:
    """What `features="pulse"` shows a model's filters: pooled pulse images of the local contrast.

    The first channels are the `gradient_features` of the regions that fire in 5 steps, and the last
    three the shares of a cell that have fired by steps 2, 3 and 4. They do not depend on the
    image's gain or offset, and so need no range.

    Args:
        cell: The side of a cell in pixels: 1, 2, or a multiple of 3 or 4.
        channel_axis: Run a network on each of these bands, and add a colour channel for each.

    Returns:
        float32, of shape (ceil(rows / cell), ceil(columns / cell), channels).
    """
    pixels = as_array(image, "image", channel_axis)
    return _core.pulse_features(pixels, as_integer(cell, "cell"), channel_axis is not None)
