"""Pulse images, their signatures and salient points."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._arrays import as_array
from .._labels import as_labels
from .._results import Peaks
from ._canvas import luminance, new_axes

_MOST_PULSE_IMAGES, _MOST_LEGEND_LABELS = 400, 10


def pulses(images: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """The result of `pulse.images`, or a slice of it, in reading order and numbered from 1."""
    sequence = as_array(images, "images")
    if sequence.ndim != 3 or not sequence.size or len(sequence) > _MOST_PULSE_IMAGES:
        raise ValueError(
            f"images has shape {sequence.shape} but must be (steps, rows, columns), with 1 to "
            f"{_MOST_PULSE_IMAGES} steps"
        )
    count, height, width = sequence.shape
    across = min(count, math.ceil(math.sqrt(1.6 * count * height / width)))
    ax = ax or new_axes()
    for step, picture in enumerate(sequence):
        left, top = step % across * 1.05 * width, (step // across * 1.3 + 0.25) * height
        extent = (left, left + width, top + height, top)
        ax.imshow(picture, cmap="gray", vmin=0, vmax=1, extent=extent)
        ax.text(left + width / 2, top, str(step + 1), ha="center", va="bottom", size="x-small")
    ax.set(xlim=(0, 1.05 * width * across), ylim=(top + height, 0))
    ax.set_axis_off()
    return ax


def signatures(
    values: ArrayLike, labels: Iterable[Any] | None = None, *, ax: Axes | None = None
) -> Axes:
    """A line for one signature, or for each row of many. Those of one label share a colour."""
    rows = np.atleast_2d(as_array(values, "values"))
    names = list(range(len(rows))) if labels is None else as_labels(labels)
    if rows.ndim != 2 or len(names) != len(rows):
        raise ValueError(f"values has shape {rows.shape} but must be ({len(names)}, steps)")
    colours = {name: f"C{i}" for i, name in enumerate(dict.fromkeys(names))}
    ax, steps = ax or new_axes(), np.arange(rows.shape[1]) + 1
    lines = {
        name: ax.plot(steps, row, color=colours[name], linewidth=1)[0]
        for name, row in zip(names, rows, strict=True)
    }
    ax.set(xlabel="step", ylabel="signature")
    if labels is not None and len(lines) <= _MOST_LEGEND_LABELS:
        for text in ax.legend(lines.values(), map(str, lines)).get_texts():
            text.set_parse_math(False)
    return ax


def points(image: ArrayLike, found: Peaks, *, ax: Axes | None = None) -> Axes:
    """An image in grey, with rings at the result of `pulse.salient_points` or `find_peaks`."""
    pixels = as_array(image, "image")
    if pixels.ndim not in (2, 3):
        raise ValueError(f"image has shape {pixels.shape} but must be (rows, columns[, bands])")
    ax = ax or new_axes()
    ax.imshow(luminance(pixels), cmap="gray")
    ax.scatter(*found.positions.T[::-1], facecolors="none", edgecolors="red")
    ax.set_axis_off()
    return ax
