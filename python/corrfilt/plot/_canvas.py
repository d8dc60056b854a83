"""Axes, and pictures side by side on them."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from .._correlation import correlate
from .._types import Array


def new_axes(projection: str | None = None) -> Axes:
    return pyplot.figure(layout="constrained").add_subplot(projection=projection)


def luminance(pixels: Array) -> Array:
    """As the models see a colour image."""
    return correlate(pixels, [[1]])


def gallery(
    pictures: list[list[Array]], titles: list[list[str]], ax: Axes | None, rows: Sequence[str] = ()
) -> Axes:
    """Rows of pictures of one size, on one scale. Three bands are colours; others are averaged."""
    values: Array = np.array(pictures)
    if values.ndim == 5 and values.shape[4] != 3:
        values = values.mean(axis=4)
    values = (values - values.min()) / (np.ptp(values) or 1)
    height, width = values.shape[2:4]
    down, across = 1.25 * height, 1.05 * width
    ax = ax or new_axes()
    for row, column in np.ndindex(values.shape[:2]):
        left, bottom = column * across, (row + 1) * down
        extent = (left, left + width, bottom, bottom - height)
        ax.imshow(values[row, column], cmap="gray", vmin=0, vmax=1, extent=extent)
        ax.text(left + width / 2, bottom - 1.03 * height, titles[row][column], ha="center")
    ax.set(xlim=(0, left + width), ylim=(bottom, 0), xticks=[], frame_on=False)
    ax.set_yticks((np.arange(len(rows)) + 0.6) * down, rows)
    ax.tick_params(length=0)
    return ax


def mosaic(channels: Array) -> Array:
    """The channels in rows, a blank pixel apart, and about as wide as high."""
    rows, columns, count = channels.shape
    across = min(count, math.ceil(math.sqrt(count * rows / columns)))
    padding = [(0, 1), (0, 1), (0, -count % across)]
    tiles = np.pad(channels, padding, constant_values=np.nan).reshape(
        rows + 1, columns + 1, -1, across
    )
    return tiles.transpose(2, 0, 3, 1).reshape(-1, across * (columns + 1))[:-1, :-1]
