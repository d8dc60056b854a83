"""The detector's features, filter and scores."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from .._types import Array
from ._pixels import channels_last


def gradient_features(image: ArrayLike, cell: int = 4, *, channel_axis: int | None = None) -> Array:
    pixels = channels_last(image, channel_axis)
    grid = [-(-side // cell) for side in pixels.shape[:2]]
    # Cells of more than 4 pixels are pooled from a shrunk image. The edge repeats outwards.
    pool = cell if cell <= 4 else 4 if cell % 4 == 0 else 3
    padding = [
        (2 * cell, (n + 2) * cell - side) for n, side in zip(grid, pixels.shape, strict=False)
    ]
    padded = np.pad(pixels, [*padding, (0, 0)], mode="edge")
    down, across = (
        2 * slope for slope in np.gradient(_block_means(padded, cell // pool), axis=(0, 1))
    )

    # Each gradient is the sum of two vectors along the nearest of the directions; their lengths are
    # the strengths. Channel k is the gradient across an edge that runs at k steps.
    orientations = 4 if cell <= 2 else 6
    step = np.pi / orientations
    angle = np.arctan2(down, across)[..., None] - np.pi / 2 - step * np.arange(orientations)
    distance = abs((angle + np.pi / 2) % np.pi - np.pi / 2)
    strengths = (
        np.hypot(down, across)[..., None] * 2 * np.sin(np.maximum(step - distance, 0))
    ).sum(axis=2)

    for axis, count in enumerate(grid):
        centres = (np.arange(count) + 2) * pool + (pool - 1) / 2
        tents = np.maximum(1 - abs(np.arange(strengths.shape[axis]) - centres[:, None]) / pool, 0)
        strengths = np.moveaxis(np.tensordot(tents / pool, strengths, (1, axis)), 0, axis)

    surround = _surround(strengths.sum(axis=2, keepdims=True))
    edges: Array = np.sqrt(strengths / np.where(surround > 0, surround, 1))
    if pixels.shape[2] == 1:
        return edges
    colours = _block_means(padded, cell)[2:-2, 2:-2]
    colours -= colours.mean(axis=2, keepdims=True)
    contrast = colours - _surround(colours)
    return np.dstack([edges, contrast / np.where(surround > 0, abs(contrast) + surround, np.inf)])


def _block_means(pixels: Array, side: int) -> Array:
    rows, columns, bands = pixels.shape
    return np.asarray(pixels.reshape(rows // side, side, columns // side, side, bands).mean((1, 3)))


def _surround(cells: Array) -> Array:
    tent = np.array([1, 2, 3, 4, 3, 2, 1]) / 16
    return np.asarray(ndimage.correlate(cells, np.outer(tent, tent)[..., None], mode="nearest"))


def unconstrained_filter(
    mean_window: Array, example_spectrum: Array, clutter_spectrum: Array
) -> Array:
    """The kernel on gradient features: (S + lambda I)^-1 m at each frequency, then tapered.

    Args:
        mean_window: (rows, columns, channels).
        example_spectrum, clutter_spectrum: (rows, columns, channels, channels), the mean of X X*.
    """
    for axis in (0, 1):
        neighbours = np.roll(example_spectrum, 1, axis) + np.roll(example_spectrum, -1, axis)
        example_spectrum = example_spectrum / 2 + neighbours / 4
    spectrum = 0.4 * example_spectrum + 0.6 * clutter_spectrum
    rows, columns, channels = mean_window.shape
    ridge = 2 * np.trace(spectrum, axis1=2, axis2=3).real.mean() / channels
    mean = np.fft.fft2(mean_window, axes=(0, 1))[..., None]
    solved = np.linalg.solve(spectrum + ridge * np.eye(channels), mean)[..., 0]
    fades = [np.sin(np.pi * (np.arange(side) + 0.5) / side) ** 0.3 for side in (rows, columns)]
    kernel = np.fft.ifft2(solved, axes=(0, 1)).real * np.outer(*fades)[..., None]
    kernel -= kernel.mean(axis=(0, 1))
    return np.asarray(kernel / np.linalg.norm(kernel))


def window_scores(
    features: Array, kernel: Array, variance_floor: float = 0, mask: Array | None = None
) -> Array:
    """The score of the window with its cell (rows // 2, columns // 2) on each cell of `features`.

    Both are (rows, columns, channels). The score is the cosine between kernel and window, each less
    its channel means. Past the edge only the visible parts count, and with a share e of the
    kernel's energy there, the cosine's t-statistic is scaled by sqrt(e (1 + e) / 2). With a
    share below 0.4 the score is 0. With a `mask` of (rows, columns), only its cells count.
    """
    height, width = kernel.shape[:2]
    counted = np.ones((height, width), bool) if mask is None else np.asarray(mask, bool)
    scores = np.zeros(features.shape[:2])
    for y, x in np.ndindex(scores.shape):
        top, left = y - height // 2, x - width // 2
        window = features[max(top, 0) : top + height, max(left, 0) : left + width].astype(float)
        first = max(-top, 0), max(-left, 0)
        seen = np.s_[first[0] : first[0] + window.shape[0], first[1] : first[1] + window.shape[1]]
        if not counted[seen].any():
            continue
        window, part = window[counted[seen]], kernel[seen][counted[seen]]
        window -= window.mean(axis=0)
        part = part - part.mean(axis=0, dtype=float)
        share = (part**2).sum()
        energy = (window**2).sum() + variance_floor * counted.sum()
        if share > 0.4 and energy > 0:
            cosine = (window * part).sum() / np.sqrt(energy * share)
            scaled = cosine * np.sqrt(share * (1 + share) / 2)
            scores[y, x] = scaled / np.sqrt(1 - cosine**2 + scaled**2)
    return scores


def response_scores(
    scene: ArrayLike, kernel: ArrayLike, method: str, normalization: str, size: tuple[int, int]
) -> Array:
    """The score map of a template that is no plain cosine, for luminance and cells of one pixel."""
    pixels, filters = (
        channels_last(scene, None)[..., 0],
        np.moveaxis(np.asarray(kernel, float), 2, 0),
    )
    pixels = pixels - pixels.mean()
    responses = np.array([ndimage.correlate(pixels, one, mode="nearest") for one in filters])
    is_clutter = (np.arange(len(filters)) < len(filters) / 2) & (normalization == "window")
    response = (
        responses[0] if method == "linear" else np.tensordot(1 - 2 * is_clutter, abs(responses), 1)
    )
    if normalization == "surround":
        energy, count, own_energy, own_count = (
            side**2 * ndimage.uniform_filter(x, side, mode="constant")
            for side in (113, 15)
            for x in (response**2, np.ones(response.shape))
        )
        unseen = 1 - count / 113**2
        square = 16**2 * (energy - unseen * own_energy) / (count - unseen * own_count)
    else:
        first, second = (
            ndimage.uniform_filter(x, filters.shape[1:], mode="nearest")
            for x in (pixels, pixels**2)
        )
        square = filters[0].size * (second - first**2)
    rooms = (np.minimum(np.arange(n), np.arange(n)[::-1]) for n in pixels.shape)
    down, across = (
        np.minimum(0.5 + (room + 0.5) / n, 1) for room, n in zip(rooms, size, strict=True)
    )
    response = response * np.outer(down, across)
    return np.asarray(response / np.sqrt(response**2 + square))
