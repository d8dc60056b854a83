"""Correlation and template matching."""

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_mode
from ._types import Array, Mode


def correlate(
    image: ArrayLike,
    kernel: ArrayLike,
    mode: Mode = "valid",
    *,
    channel_axis: int | None = None,
    out: Array | None = None,
) -> Array:
    """Slide a kernel over an image: `out[y, x] = sum(image[y + i, x + j] * kernel[i, j])`.

    Args:
        image: A colour image becomes its luminance, unless `channel_axis` is given.
        kernel: One kernel, or n of one shape with their index first. They share the work on
            the image, and give a result of shape (n, rows, columns).
        mode: As in `scipy.signal.correlate`; the image is zero outside. In "same", kernel
            element `(rows // 2, columns // 2)` lies on the pixel.
        channel_axis: The axis of the image, and of each kernel, whose channels are correlated
            pairwise and summed.
        out: A contiguous array of the result's shape and type to write to.

    Returns:
        float32 for an image of float16, float32 or integers of up to 16 bits; else float64.
        A window that holds NaN or infinity gives NaN.
    """
    pixels = as_array(image, "image", channel_axis)
    weights = as_array(kernel, "kernel")
    as_mode(mode)
    if out is not None:
        _check_apart(out, pixels)
    if channel_axis is None and weights.ndim == 2:
        return _core.correlate(pixels, weights, mode, False, out)
    separate = channel_axis is not None
    if weights.ndim != 3 + separate:
        if not separate:
            raise ValueError(
                f"kernel has shape {weights.shape} but must be (rows, columns) or "
                "(n, rows, columns)"
            )
        return _core.correlate(pixels, as_array(weights, "kernel", channel_axis), mode, True, out)
    if not separate and pixels.shape[2:] == weights.shape[2:] and not isinstance(kernel, list):
        raise ValueError(
            f"kernel has shape {weights.shape} and image {pixels.shape}; pass channel_axis=-1 for "
            "one colour kernel, or a list for many grey ones"
        )
    kernels = [as_array(one, "kernel", channel_axis) for one in weights]
    return _core.correlate_many(pixels, kernels, mode, separate, out)


def match_template(
    image: ArrayLike,
    template: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    channel_axis: int | None = None,
    out: Array | None = None,
) -> Array:
    """The correlation coefficient between a template and each window of an image.

    Args:
        image: Colour becomes luminance, in the template too, unless `channel_axis` is given.
        template: It must fit inside the image, and must not be flat.
        mask: A weight for each pixel of the template; pixels of weight 0 play no part.
        channel_axis: The axis of both whose channels are kept, each less its own mean.
        out: As for `correlate`.

    Returns:
        Values from -1 to 1, with `out[y, x]` for the window whose corner is at `image[y, x]`,
        in the precision that `correlate` gives. A flat window scores 0, and one that holds NaN
        or infinity scores NaN.
    """
    pixels = as_array(image, "image", channel_axis)
    pattern = as_array(template, "template", channel_axis)
    if pattern.ndim == 3 and pattern.shape[2] > 4 and pattern.shape[2:] != pixels.shape[2:]:
        raise ValueError(
            f"template has shape {pattern.shape} but must be one image, with the bands of the "
            f"image, whose shape is {pixels.shape}"
        )
    if out is not None:
        _check_apart(out, pixels)
    weights = None if mask is None else as_array(mask, "mask")
    return _core.match_template(pixels, pattern, weights, channel_axis is not None, out)


def _check_apart(out: Array, image: Array) -> None:
    if not isinstance(out, np.ndarray):
        raise ValueError(f"out is of type {type(out).__name__} but must be an array")
    if np.may_share_memory(out, image):
        raise ValueError("out shares memory with image but must not")
