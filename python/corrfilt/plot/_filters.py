"""Filters and their correlation planes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .._arrays import as_array
from .._filter import Filter
from .._results import ScatterReduction
from ._canvas import mosaic, new_axes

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
    picture = mosaic(channels)
    ax = ax or new_axes()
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
    ax = ax or new_axes(projection="3d")
    ax.plot_surface(*np.meshgrid(columns, rows), heights, rstride=1, cstride=1, cmap="viridis")
    ax.set(xlabel="column", ylabel="row", zlabel="intensity" if intensity else "correlation")
    ax.set_box_aspect(None, zoom=0.88)  # Leaves room for the labels.
    return ax


def energies(reduction: ScatterReduction[Any], *, ax: Axes | None = None) -> Axes:
    """Each image's energy before and after `filters.reduce_scatter`, and their means."""
    ax = ax or new_axes()
    for index, name, marker in ((0, "before", "o"), (-1, "after", "x")):
        mean, scatter = reduction.mean_energy[index], reduction.scatter[index]
        label = f"{name}: mean {mean:.3g}, scatter {scatter:.3g}"
        (points,) = ax.plot(reduction.energies[index], marker, label=label)
        ax.axhline(mean, color=points.get_color(), linestyle=":")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="image", ylabel="correlation energy")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False)
    return ax
