import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from .._types import Array, Mode
from ._pixels import channels_last, padded_for


def correlate(
    image: ArrayLike, kernel: ArrayLike, mode: Mode = "valid", *, channel_axis: int | None = None
) -> Array:
    """The inverse transform of X conj(K), on planes padded so that nothing wraps around."""
    kernels = np.asarray(kernel)
    if kernels.ndim == (3 if channel_axis is None else 4):
        return np.array([correlate(image, one, mode, channel_axis=channel_axis) for one in kernels])

    weights = channels_last(kernels, channel_axis)
    pixels = padded_for(mode, channels_last(image, channel_axis), weights.shape[:2])
    shape = pixels.shape[:2]

    def circular(planes: Array, factors: Array) -> Array:
        spectra = np.fft.rfft2(planes, axes=(0, 1)) * np.fft.rfft2(factors, shape, (0, 1)).conj()
        sums = np.fft.irfft2(spectra.sum(axis=2), shape)
        return sums[: shape[0] - factors.shape[0] + 1, : shape[1] - factors.shape[1] + 1]

    is_data = np.isfinite(pixels)
    result = circular(np.where(is_data, pixels, 0), weights)
    result[circular(~is_data, np.ones_like(weights)) > 0.5] = np.nan
    return result


def match_template(
    image: ArrayLike,
    template: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    channel_axis: int | None = None,
) -> Array:
    """The weighted correlation coefficient, window by window."""
    pattern = channels_last(template, channel_axis).transpose(2, 0, 1)
    weights = np.ones(pattern.shape[1:]) if mask is None else np.asarray(mask, dtype=np.float64)
    used = weights > 0
    pixels = channels_last(image, channel_axis)
    pixels = np.where(np.isfinite(pixels), pixels, np.nan)

    def deviations(windows: Array) -> Array:
        values = windows[..., used]
        values = values - values[..., :1]  # This makes a flat window exactly zero.
        mean = np.average(values, axis=-1, weights=weights[used], keepdims=True)
        return np.asarray((values - mean) * np.sqrt(weights[used]))

    wanted = deviations(pattern)
    rows = []
    for windows in sliding_window_view(pixels, weights.shape, axis=(0, 1)):
        seen = deviations(windows)
        lengths = np.sqrt((seen**2).sum(axis=(1, 2)) * (wanted**2).sum())
        rows.append((seen * wanted).sum(axis=(1, 2)) / np.where(lengths == 0, 1, lengths))
    return np.array(rows)
