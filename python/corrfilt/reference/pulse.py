"""Pulse images and what is made of them.

One rounding at a threshold flips a pulse, so the network runs in the core's precision: float32 for
float16, float32 and integers of up to 16 bits, and float64 for all else.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, special

from .._pulse_models import ICM, MODELS, PCNN, SCM, DataRange, Kind, Model, Network
from .._results import Peaks
from .._types import Array, Floats
from ._detector import _block_means, gradient_features
from ._peaks import find_peaks
from ._pixels import channels_last

__all__ = [
    "ICM",
    "PCNN",
    "SCM",
    "features",
    "first_firing",
    "images",
    "salient_points",
    "signature",
    "signatures",
]


def images(
    image: ArrayLike, model: Model = "scm", steps: int = 37, data_range: DataRange = None
) -> Array:
    net, stimulus = _network(model), _stimulus(image, data_range)
    real = stimulus.dtype.type
    potential, linking = np.zeros_like(stimulus), np.zeros_like(stimulus)
    threshold = np.full_like(stimulus, net.initial_threshold)
    pulses = [np.zeros(stimulus.shape, bool)]
    for _ in range(steps):
        neighbours = _weighted_neighbours(pulses[-1], np.asarray(net.kernel, real))
        if isinstance(net, SCM):
            inner = potential = real(net.decay) * potential + stimulus * (1 + neighbours)
        elif isinstance(net, ICM):
            inner = potential = real(net.decay) * potential + stimulus + neighbours
        else:
            potential = real(net.decay) * potential + stimulus + real(net.feeding_gain) * neighbours
            linking = real(net.linking_decay) * linking + real(net.linking_gain) * neighbours
            inner = potential * (1 + real(net.linking_strength) * linking)
        threshold = real(net.threshold_decay) * threshold + real(net.threshold_jump) * pulses[-1]
        pulses.append(inner > threshold)
    return np.array(pulses[1:])


def first_firing(
    image: ArrayLike, model: Model = "scm", steps: int = 37, data_range: DataRange = None
) -> Array:
    pulses = images(image, model, steps, data_range)
    return np.where(pulses.any(axis=0), pulses.argmax(axis=0) + 1, 0)


def signature(
    image: ArrayLike,
    kind: Kind = "entropy",
    model: Model = "scm",
    steps: int = 37,
    data_range: DataRange = None,
    *,
    grid: tuple[int, int] = (1, 1),
) -> Floats:
    has_neuron = np.isfinite(_stimulus(image, data_range))
    down, across = (np.arange(n) * m // n for n, m in zip(has_neuron.shape, grid, strict=True))
    parts = (has_neuron & np.outer(down == i, across == j) for i, j in np.ndindex(grid))
    pulses = images(image, model, steps, data_range)
    p = np.concatenate([pulses[:, part].sum(axis=1) / max(part.sum(), 1) for part in parts])
    entropy = (special.entr(p) + special.entr(1 - p)) / np.log(2)
    return np.asarray({"time": p, "entropy": entropy, "deviation": np.sqrt(p * (1 - p))}[kind])


def signatures(
    images: Iterable[ArrayLike],
    kind: Kind = "entropy",
    model: Model = "scm",
    steps: int = 37,
    data_range: DataRange = None,
    *,
    grid: tuple[int, int] = (1, 1),
) -> Floats:
    return np.array(
        [signature(image, kind, model, steps, data_range, grid=grid) for image in images]
    )


def salient_points(
    image: ArrayLike,
    max_points: int | None = 10,
    *,
    scale: float = 2,
    model: Model = "scm",
    steps: int = 37,
    data_range: DataRange = None,
) -> Peaks:
    firsts = first_firing(image, model, steps, data_range)
    has_neuron = np.isfinite(_stimulus(image, data_range))
    firsts[firsts == 0] = steps + 1
    # The first step after which fired neurons part each neuron from the outside.
    enclosed = np.ones_like(firsts)
    for step in range(1, steps + 1):
        waiting = np.pad((firsts > step) | ~has_neuron, 1, constant_values=True)
        outside = np.pad(~has_neuron, 1, constant_values=True)
        enclosed += ndimage.binary_propagation(outside, mask=waiting)[1:-1, 1:-1]

    def blurred(values: Array, deviation: float) -> Array:
        present = values * has_neuron
        return np.asarray(ndimage.gaussian_filter(present, deviation, mode="constant", truncate=3))

    decay = _network(model).threshold_decay
    delay = blurred(decay**enclosed - decay**firsts, scale)
    salience = delay * blurred(decay**firsts, 4 * scale) ** 3
    return find_peaks(salience, 1e-38, min_distance=3 * scale, max_peaks=max_points)


def features(image: ArrayLike, cell: int = 4, *, channel_axis: int | None = None) -> Array:
    pixels, margin = channels_last(image, channel_axis), 12
    pool = cell if cell <= 4 else 4 if cell % 4 == 0 else 3
    padding = [(margin * cell, margin * cell + -side % cell) for side in pixels.shape[:2]]
    shrunk = _block_means(np.pad(pixels, [*padding, (0, 0)], mode="edge"), cell // pool)
    network = SCM(decay=0, threshold_decay=0.7489)
    pulses = [images(_contrast(band, 2 * pool), network, 5) for band in np.moveaxis(shrunk, -1, 0)]
    fired = np.stack(pulses, axis=-1).cumsum(axis=0)
    edges = gradient_features(fired.sum(axis=0), pool, channel_axis=-1)
    regions = _block_means(np.dstack(list(fired[1:4].mean(axis=-1))), pool)
    return np.dstack([edges, regions / 4])[margin:-margin, margin:-margin]


def _contrast(band: Array, reach: int) -> Array:
    """Each value's excess over a tent around it, relative to the roughness there, from 0 to 1."""
    tent = (reach + 1 - abs(np.arange(-reach, reach + 1))) / (reach + 1) ** 2
    rises = (np.diff(band, axis=axis, append=band.take([-1], axis)) for axis in (0, 1))
    roughness = ndimage.correlate(sum(map(abs, rises)), np.outer(tent, tent))
    excess = (band - ndimage.correlate(band, np.outer(tent, tent))) * (roughness > 0)
    limit = abs(excess) + roughness * reach / 8
    return np.asarray(0.5 + 0.5 * excess / np.where(limit > 0, limit, 1))


def _network(model: Model) -> Network:
    return MODELS[model]() if isinstance(model, str) else model


def _stimulus(image: ArrayLike, data_range: DataRange) -> Array:
    pixels = np.asarray(image)
    if data_range is None:
        data_range = 255 if pixels.dtype == np.uint8 else 1
    low, high = map(float, np.append(0, data_range)[-2:])
    real = np.promote_types(pixels.dtype, np.float32).type
    grey = channels_last(pixels, None)[..., 0].astype(real)
    return np.asarray(((grey - real(low)) / real(high - low)).clip(0, 1))


def _weighted_neighbours(pulses: Array, kernel: Array) -> Array:
    """The pulses under each weight are counted first, and the weights taken in ascending order."""
    total = np.zeros(pulses.shape, kernel.dtype)
    for weight in np.unique(kernel):
        total += weight * ndimage.correlate(pulses * 1, kernel == weight, kernel.dtype, "constant")
    return total
