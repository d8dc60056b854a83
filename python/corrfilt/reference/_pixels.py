import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Mode, Shape


def channels_last(image: ArrayLike, channel_axis: int | None) -> Array:
    """(rows, columns, channels) in float64, with one channel of luminance if there is no axis."""
    pixels = np.asarray(image, dtype=np.float64)
    if channel_axis is not None:
        return np.moveaxis(pixels, channel_axis, -1)
    if pixels.ndim == 2:
        return pixels[..., None]
    if pixels.shape[2] in (3, 4):
        return np.asarray((pixels[..., :3] * [0.299, 0.587, 0.114]).sum(axis=2, keepdims=True))
    return np.asarray(pixels.mean(axis=2, keepdims=True))


def padded_for(mode: Mode, pixels: Array, window: Shape) -> Array:
    """With the zeros that make the mode's windows the valid ones. Channels are last."""
    padding = {
        "valid": [(0, 0), (0, 0)],
        "same": [(side // 2, (side - 1) // 2) for side in window],
        "full": [(side - 1, side - 1) for side in window],
    }[mode]
    return np.pad(pixels, [*padding, (0, 0)])
