"""Pictures of filters and of results. They need Matplotlib: `pip install corrfilt[plot]`.

Each function draws on `ax`, or else on a new figure, and returns the axes.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import as_array, as_count
from ._eigenfaces import FaceRecognizer
from ._evaluation import Evaluation
from ._filter import Filter
from ._qcf import QuadraticFilter
from ._types import Array, ScatterReduction
from .reference._channels import channels_last

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise ImportError("corrfilt.plot needs Matplotlib; run: pip install matplotlib") from error

__all__ = [
    "eigenfaces",
    "energies",
    "filter",
    "mean_face",
    "plane",
    "precision_recall",
    "quadratic_filters",
    "reconstruction",
    "spectrum",
]

_MOST_SURFACE_CELLS = 128


def filter(design: Filter | ArrayLike, *, spectrum: bool = False, ax: Axes | None = None) -> Axes:
    """A kernel, red where it is positive and blue where negative, with its channels side by side.

    Args:
        design: A `Filter`, or a kernel with any channels last, such as a detector's template has.
        spectrum: Show the gain at each frequency instead, in decibels below the largest.
    """
    if not hasattr(design, "kernel"):
        values = as_array(design, "design")
        design = Filter(values, -1 if values.ndim == 3 else None)
    designed: Any = design
    axis = getattr(designed, "channel_axis", -1)
    channels = np.atleast_3d(as_array(designed.kernel, "design", axis)).astype(float)
    colours: dict[str, Any]
    if spectrum:
        gains = abs(np.fft.fftshift(Filter(channels, -1).spectrum, axes=(0, 1)))
        channels = 20 * np.log10(np.maximum(gains / (gains.max() or 1), 1e-4))
        colours = {"cmap": "magma"}
    else:
        limit = abs(channels).max() or 1
        colours = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
    picture = _mosaic(channels)
    ax = ax or _new_axes()
    shown = ax.imshow(picture, interpolation="nearest", **colours)
    ax.set(xticks=[], yticks=[])
    side = "bottom" if picture.shape[1] > 2 * len(picture) else "right"
    ax.figure.colorbar(shown, ax=ax, location=side, label="gain, dB" if spectrum else "weight")
    return ax


def plane(values: ArrayLike, *, intensity: bool = False, ax: Any = None) -> Any:
    """A correlation plane as a surface.

    Args:
        values: A large one is drawn by the highest value of each block, so that no peak is lost.
        intensity: Square the values, as an optical correlator does.
        ax: With `projection="3d"`.
    """
    heights = as_array(values, "values").astype(float)
    if heights.ndim != 2 or min(heights.shape) < 2:
        raise ValueError(f"values has shape {heights.shape} but must be a plane of 2 x 2 or more")
    if ax is not None and not hasattr(ax, "plot_surface"):
        raise ValueError('ax is flat but must be made with projection="3d"')
    heights = heights**2 if intensity else heights
    rows, columns = (np.arange(0, n, -(-n // _MOST_SURFACE_CELLS)) for n in heights.shape)
    heights = np.fmax.reduceat(np.fmax.reduceat(heights, rows, axis=0), columns, axis=1)
    ax = ax or _new_axes(projection="3d")
    ax.plot_surface(*np.meshgrid(columns, rows), heights, rstride=1, cstride=1, cmap="viridis")
    ax.set(xlabel="column", ylabel="row", zlabel="intensity" if intensity else "correlation")
    ax.set_box_aspect(None, zoom=0.88)  # Leaves room for the labels.
    return ax


def energies(reduction: ScatterReduction[Any], *, ax: Axes | None = None) -> Axes:
    """Each image's energy before and after `filters.reduce_scatter`, and their means."""
    ax = ax or _new_axes()
    for index, name, marker in ((0, "before", "o"), (-1, "after", "x")):
        mean, scatter = reduction.mean_energy[index], reduction.scatter[index]
        label = f"{name}: mean {mean:.3g}, scatter {scatter:.3g}"
        (points,) = ax.plot(reduction.energies[index], marker, label=label)
        ax.axhline(mean, color=points.get_color(), linestyle=":")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="image", ylabel="correlation energy")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False)
    return ax


def precision_recall(
    evaluation: Evaluation, *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """Precision against recall as the threshold falls. Detect with `threshold=-inf` for all of it.

    Args:
        label: For the legend, to compare several on one `ax`.
    """
    ax = ax or _new_axes()
    _, precision, recall = evaluation.curve.T
    precision, recall = np.r_[precision[:1], precision], np.r_[0 * recall[:1], recall]
    name = f"AP {evaluation.average_precision:.3f}" + (f": {label}" if label else "")
    ax.plot(recall, precision, drawstyle="steps-pre", label=name.replace("$", r"\$"))
    ax.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
    ax.legend(loc="lower left")
    return ax


def mean_face(model: FaceRecognizer, *, ax: Axes | None = None) -> Axes:
    """The mean of an `Eigenfaces` model's training images."""
    model._trained()
    return _gallery([[model.mean_]], [["mean face"]], ax)


def eigenfaces(model: FaceRecognizer, count: int = 5, *, ax: Axes | None = None) -> Axes:
    """A row of the largest eigenfaces over a row of the smallest that the model kept.

    Each is titled with its rank and its share of the variance.
    """
    model._trained()
    shown = min(as_count(count, "count") or 0, (model.n_components_ + 1) // 2)
    if shown < 1:
        raise ValueError(f"count is {count} but must be at least 1")
    ranks = [range(shown), range(model.n_components_ - shown, model.n_components_)]
    faces = [[model.components_[i] / abs(model.components_[i]).max() for i in row] for row in ranks]
    shares = 100 * model.explained_variance_ratio_
    titles = [[f"{i + 1}: {shares[i]:.2g}%" for i in row] for row in ranks]
    return _gallery(faces, titles, ax, ["largest", "smallest"])


def reconstruction(model: FaceRecognizer, image: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """An image beside what the eigenfaces make of it."""
    (rebuilt,) = model.reconstruct([image])
    pixels = as_array(image, "image").astype(float)
    if pixels.ndim > rebuilt.ndim:
        pixels = channels_last(pixels, None)[..., 0]
    titles = ["image", f"from {model.n_components_} eigenfaces"]
    return _gallery([[pixels.reshape(rebuilt.shape), rebuilt]], [titles], ax)


def quadratic_filters(model: QuadraticFilter, *, ax: Axes | None = None) -> Axes:
    """A `QCF`'s target filters over its clutter filters, the strongest first, with eigenvalues."""
    count = _filter_count(model)
    rows = [range(2 * count - 1, count - 1, -1), range(count)]
    filters = [[model.filters_[i] / abs(model.filters_[i]).max() for i in row] for row in rows]
    titles = [[f"{model.eigenvalues_[i]:.3f}" for i in row] for row in rows]
    return _gallery(filters, titles, ax, ["target", "clutter"])


def spectrum(model: QuadraticFilter, *, ax: Axes | None = None) -> Axes:
    """All of a `QCF`'s eigenvalues, with those of its filters marked."""
    count, values = _filter_count(model), model.spectrum()
    ax = ax or _new_axes()
    ax.plot(values, color="grey")
    ax.plot(np.arange(len(values))[-count:], values[-count:], "o", label="target filters")
    ax.plot(values[:count], "s", label="clutter filters")
    ax.set(xlabel="rank", ylabel="eigenvalue", ylim=(-1.05, 1.05))
    ax.legend(loc="upper left")
    return ax


def _filter_count(model: QuadraticFilter) -> int:
    if not isinstance(model, QuadraticFilter):
        raise ValueError("model must be a QCF; for a detector, give a template to plot.filter")
    return len(model._trained().solution()[1]) // 2


def _gallery(
    pictures: list[list[Array]], titles: list[list[str]], ax: Axes | None, rows: Sequence[str] = ()
) -> Axes:
    """Rows of pictures of one size, on one scale. Three bands are colours; others are averaged."""
    values: Array = np.array(pictures)
    if values.ndim == 5 and values.shape[4] != 3:
        values = values.mean(axis=4)
    values = (values - values.min()) / (np.ptp(values) or 1)
    height, width = values.shape[2:4]
    down, across = 1.25 * height, 1.05 * width
    ax = ax or _new_axes()
    for row, column in np.ndindex(values.shape[:2]):
        left, bottom = column * across, (row + 1) * down
        extent = (left, left + width, bottom, bottom - height)
        ax.imshow(values[row, column], cmap="gray", vmin=0, vmax=1, extent=extent)
        ax.text(left + width / 2, bottom - 1.03 * height, titles[row][column], ha="center")
    ax.set(xlim=(0, left + width), ylim=(bottom, 0), xticks=[], frame_on=False)
    ax.set_yticks((np.arange(len(rows)) + 0.6) * down, rows)
    ax.tick_params(length=0)
    return ax


def _mosaic(channels: Array) -> Array:
    """The channels in rows, a blank pixel apart, and about as wide as high."""
    rows, columns, count = channels.shape
    across = min(count, math.ceil(math.sqrt(count * rows / columns)))
    padding = [(0, 1), (0, 1), (0, -count % across)]
    tiles = np.pad(channels, padding, constant_values=np.nan).reshape(
        rows + 1, columns + 1, -1, across
    )
    return tiles.transpose(2, 0, 3, 1).reshape(-1, across * (columns + 1))[:-1, :-1]


def _new_axes(projection: str | None = None) -> Axes:
    return pyplot.figure(layout="constrained").add_subplot(projection=projection)
