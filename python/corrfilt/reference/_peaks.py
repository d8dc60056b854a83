import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from .._results import Peaks
from .._types import Array


def find_peaks(
    plane: ArrayLike,
    threshold: float | None = None,
    *,
    min_distance: float = 0,
    max_peaks: int | None = None,
    subpixel: bool = False,
) -> Peaks:
    """A peak is a connected set of equal values whose neighbours are all lower."""
    values = np.pad(np.asarray(plane, dtype=np.float64), 1, constant_values=np.nan)
    square = np.ones((3, 3), dtype=bool)
    found = []
    for level in np.unique(values[values > -np.inf]):
        if threshold is not None and level < threshold:
            continue
        regions, count = ndimage.label(values == level, square)
        for region in (regions == i + 1 for i in range(count)):
            around = values[ndimage.binary_dilation(region, square) & ~region]
            single = region.sum() == 1
            if (around > level).any() or not (single or (around < level).any()):
                continue
            position = np.argwhere(region).mean(axis=0)
            if subpixel and single:
                y, x = position.astype(int)
                position += [_vertex(values[y - 1 : y + 2, x]), _vertex(values[y, x - 1 : x + 2])]
            found.append((-level, *(position - 1)))

    kept: list[tuple[float, ...]] = []
    for peak in sorted(found):
        if all(np.hypot(peak[1] - other[1], peak[2] - other[2]) >= min_distance for other in kept):
            kept.append(peak)
    table = np.array(kept[:max_peaks]).reshape(-1, 3)
    return Peaks(table[:, 1:], -table[:, 0])


def _vertex(samples: Array) -> float:
    before, middle, after = samples
    return (
        float((after - before) / (2 * (2 * middle - before - after)))
        if np.isfinite(samples).all()
        else 0
    )


def psr(plane: ArrayLike, *, peak_radius: int = 2, sidelobe_radius: int | None = 10) -> float:
    values = np.asarray(plane, dtype=np.float64)
    y, x = np.unravel_index(np.nanargmax(values), values.shape)
    rows, columns = np.indices(values.shape)
    distance = np.maximum(abs(rows - y), abs(columns - x))
    reach = np.inf if sidelobe_radius is None else sidelobe_radius
    sidelobes = values[(distance > peak_radius) & (distance <= reach)] - values[y, x]
    height, deviation = -np.nanmean(sidelobes), np.nanstd(sidelobes)
    if deviation == 0:
        return np.inf if height > 0 else 0
    return float(height / deviation)


def pce(plane: ArrayLike) -> float:
    values = np.asarray(plane, dtype=np.float64)
    energy = np.nansum(values**2)
    return float(np.nanmax(values) ** 2 / energy) if energy > 0 else 0
