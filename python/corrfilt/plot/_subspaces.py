"""Eigenfaces and quadratic filters."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._arrays import as_array, as_count
from .._eigenfaces import FaceRecognizer
from .._qcf import QuadraticFilter
from ._canvas import gallery, luminance, new_axes


def mean_face(model: FaceRecognizer, *, ax: Axes | None = None) -> Axes:
    """The mean of an `Eigenfaces` model's training images."""
    model._trained()
    return gallery([[model.mean_]], [["mean face"]], ax)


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
    return gallery(faces, titles, ax, ["largest", "smallest"])


def reconstruction(model: FaceRecognizer, image: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """An image beside what the eigenfaces make of it."""
    (rebuilt,) = model.reconstruct([image])
    pixels = as_array(image, "image").astype(float)
    if pixels.ndim > rebuilt.ndim:
        pixels = luminance(pixels)
    titles = ["image", f"from {model.n_components_} eigenfaces"]
    return gallery([[pixels.reshape(rebuilt.shape), rebuilt]], [titles], ax)


def quadratic_filters(model: QuadraticFilter, *, ax: Axes | None = None) -> Axes:
    """A `QCF`'s target filters over its clutter filters, the strongest first, with eigenvalues."""
    count = _filter_count(model)
    rows = [range(2 * count - 1, count - 1, -1), range(count)]
    filters = [[model.filters_[i] / abs(model.filters_[i]).max() for i in row] for row in rows]
    titles = [[f"{model.eigenvalues_[i]:.3f}" for i in row] for row in rows]
    return gallery(filters, titles, ax, ["target", "clutter"])


def spectrum(model: QuadraticFilter, *, ax: Axes | None = None) -> Axes:
    """All of a `QCF`'s eigenvalues, with those of its filters marked."""
    count, values = _filter_count(model), model.spectrum()
    ax = ax or new_axes()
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
