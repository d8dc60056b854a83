"""Composite correlation filters: one kernel that answers to many images of one shape.

The designs share these arguments:

    peaks: The value of `sum(kernel * image)`: one for all images, one for each, or a dict with one
        for each class.
    labels: Each image's class, if `peaks` is a dict.
    shape: The kernel's rows and columns. The images' if None; a larger one pads them with zeros.
    weights: Each image's share in the means over images. Equal if None.
    noise_spectrum: The noise's power at each frequency, ordered like `Filter.spectrum`, for all
        channels or for each. White if None. Only its shape matters, not its scale. An `ARField`
        stands for its own spectrum with its noise.
    channel_axis: The axis of each image's channels, which the kernel then has too. If None, colour
        becomes luminance.
    zero_aliasing: Minimise the energy of linear correlation, which is what a scan computes, instead
        of circular. `shape` is then no larger than the images', and a noise spectrum has twice
        their rows and columns.

In the formulas, X is an image's spectrum, m the mean of X, D the mean of |X|^2, and C the noise
spectrum scaled to D's mean.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_batch, as_integer, as_number, as_numbers
from ._filter import Filter, adopt
from ._results import Cascade, PlaneStatistics, ScatterReduction
from ._types import Array, Images, PeakValues, Shape
from .fields import ARField

__all__ = [
    "Cascade",
    "Filter",
    "PlaneStatistics",
    "ScatterReduction",
    "asef",
    "mace",
    "mach",
    "minace",
    "mmcf",
    "mosse",
    "mvsdf",
    "otsdf",
    "reduce_scatter",
    "sdf",
    "split_mace",
    "umace",
]


def mace(
    images: Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    labels: Iterable[Hashable] | None = None,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    """The minimum average correlation energy filter.

    Of all kernels with `sum(kernel * image) == peak` for each image, it has the least mean energy
    of correlation, and so the sharpest peaks. It forgives little noise or change; `otsdf` forgives
    more. The docstring of `corrfilt.filters` has the arguments that the designs share.
    """
    job = _job(images, shape, channel_axis, zero_aliasing)
    return adopt(job.mace(_peaks(peaks, labels, len(job)), _weights(weights)), channel_axis)


def sdf(
    images: Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    labels: Iterable[Hashable] | None = None,
    channel_axis: int | None = None,
) -> Filter:
    """The projection SDF: the shortest kernel that gives each image its peak value."""
    return mvsdf(images, peaks, shape, labels=labels, channel_axis=channel_axis)


def mvsdf(
    images: Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    labels: Iterable[Hashable] | None = None,
    noise_spectrum: ArrayLike | ARField | None = None,
    covariance: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    """The minimum variance SDF: it meets the peak values and answers least to the noise.

    This is the general solution: every constrained design is this one for some noise.

    Args:
        covariance: Instead of a spectrum, the positive definite covariance of the noise's
            `ravel()`, in the kernel's shape and with any channels last.
    """
    job = _job(images, shape, channel_axis, zero_aliasing)
    matrix = None if covariance is None else as_array(covariance, "covariance")
    noise = _noise(noise_spectrum, channel_axis, job)
    return adopt(job.mvsdf(_peaks(peaks, labels, len(job)), noise, matrix), channel_axis)


def otsdf(
    images: Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    alpha: float = 0.1,
    labels: Iterable[Hashable] | None = None,
    noise_spectrum: ArrayLike | ARField | None = None,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    """The optimal trade-off filter between sharp peaks and tolerance of noise.

    It meets the peak values, and has the least energy under the spectrum
    `(1 - alpha) D + alpha C`.

    Args:
        alpha: 0 gives `mace`, and 1 `mvsdf`.
    """
    job = _job(images, shape, channel_axis, zero_aliasing)
    noise = _noise(noise_spectrum, channel_axis, job)
    return adopt(
        job.otsdf(
            _peaks(peaks, labels, len(job)), as_number(alpha, "alpha"), noise, _weights(weights)
        ),
        channel_axis,
    )


def minace(
    images: Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    noise_level: float = 0.01,
    labels: Iterable[Hashable] | None = None,
    noise_spectrum: ArrayLike | ARField | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    """The minimum noise and correlation energy filter.

    It meets the peak values, and has the least energy under an envelope: the largest of each
    image's |X|^2 and `noise_level` times C, channel by channel.
    """
    job = _job(images, shape, channel_axis, zero_aliasing)
    noise = _noise(noise_spectrum, channel_axis, job)
    return adopt(
        job.minace(_peaks(peaks, labels, len(job)), as_number(noise_level, "noise_level"), noise),
        channel_axis,
    )


def umace(
    images: Images,
    shape: Shape | None = None,
    *,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    """The unconstrained MACE filter, `m / D`: the largest mean peak for its mean energy."""
    job = _job(images, shape, channel_axis, zero_aliasing)
    return adopt(job.umace(_weights(weights)), channel_axis)


def mach(
    images: Images,
    shape: Shape | None = None,
    *,
    alpha: float = 0.1,
    beta: float = 0.1,
    gamma: float = 1.0,
    noise_spectrum: ArrayLike | ARField | None = None,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    """The maximum average correlation height filter, `m / (alpha C + beta D + gamma S)`.

    S is the mean of |X - m|^2.

    Args:
        alpha: The weight of tolerance of noise.
        beta: The weight of sharp peaks.
        gamma: The weight of planes that are alike for all the images.
    """
    job = _job(images, shape, channel_axis, zero_aliasing)
    noise = _noise(noise_spectrum, channel_axis, job)
    return adopt(
        job.mach(
            as_number(alpha, "alpha"),
            as_number(beta, "beta"),
            as_number(gamma, "gamma"),
            noise,
            _weights(weights),
        ),
        channel_axis,
    )


def asef(
    images: Images,
    shape: Shape | None = None,
    *,
    sigma: float = 2.0,
    regularization: float = 0.01,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    """The average of synthetic exact filters: the mean of each image's own `mosse` filter."""
    job = _job(images, shape, channel_axis, zero_aliasing)
    return adopt(
        job.asef(
            as_number(sigma, "sigma"),
            as_number(regularization, "regularization"),
            _weights(weights),
        ),
        channel_axis,
    )


def mosse(
    images: Images,
    shape: Shape | None = None,
    *,
    sigma: float = 2.0,
    regularization: float = 0.01,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    """The filter whose planes come nearest to a Gaussian peak of height 1: `m G / (D + e)`.

    Args:
        sigma: The standard deviation of the peak, in pixels; 0 asks for a delta.
        regularization: e, as a share of D's mean.
    """
    job = _job(images, shape, channel_axis, zero_aliasing)
    return adopt(
        job.mosse(
            as_number(sigma, "sigma"),
            as_number(regularization, "regularization"),
            _weights(weights),
        ),
        channel_axis,
    )


def mmcf(
    images: Images,
    is_target: ArrayLike,
    shape: Shape | None = None,
    *,
    alpha: float = 0.1,
    cost: float = 10.0,
    noise_spectrum: ArrayLike | ARField | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    """The maximum-margin filter: a support vector machine that minimises half of `otsdf`'s energy.

    With its `bias`, targets peak at 1 or more and the other images at -1 or less.

    Args:
        is_target: For each image: true or 1, or else false, 0 or -1.
        cost: The penalty for each unit by which an image falls short of that margin.
    """
    job = _job(images, shape, channel_axis, zero_aliasing)
    signs = as_numbers(is_target, "is_target")
    if others := [sign for sign in signs if sign not in (-1, 0, 1)]:
        raise ValueError(f"is_target holds {others[0]:g} but must hold booleans, or 1 and -1")
    noise = _noise(noise_spectrum, channel_axis, job)
    return adopt(
        job.mmcf(
            [sign > 0 for sign in signs], as_number(alpha, "alpha"), as_number(cost, "cost"), noise
        ),
        channel_axis,
    )


def reduce_scatter(
    images: Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    power: float = 3.0,
    max_rounds: int = 50,
    labels: Iterable[Hashable] | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> ScatterReduction[Filter]:
    """Even out the images' energies under `mace`, as in Table I of its paper.

    Each round designs again, with the weights `(energy / largest energy) ** power`. The result is
    the last filter whose scatter fell.

    Args:
        power: Smaller evens out less, and larger may overshoot. One or two rounds are usual.
    """
    job = _job(images, shape, channel_axis, zero_aliasing)
    most = as_integer(max_rounds, "max_rounds")
    native, rounds = job.reduce_scatter(
        _peaks(peaks, labels, len(job)), as_number(power, "power"), most
    )
    return ScatterReduction(adopt(native, channel_axis), *map(np.array, zip(*rounds, strict=True)))


def split_mace(
    images: Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    labels: Iterable[Hashable] | None = None,
    weights: ArrayLike | None = None,
) -> Cascade[Filter]:
    """`mace` in two stages: a whitening prefilter, and the projection SDF of what that leaves."""
    job = _job(images, shape, None, False)
    prefilter, whitened, projection = job.split_mace(
        _peaks(peaks, labels, len(job)), _weights(weights)
    )
    return Cascade(prefilter, np.array(whitened), adopt(projection, None))


def _job(
    images: Images, shape: Any, channel_axis: int | None, zero_aliasing: bool
) -> _core.FilterJob:
    sides: Any = shape
    if shape is not None:
        if np.shape(shape) != (2,):
            raise ValueError(f"shape is {shape!r} but must be (rows, columns)")
        sides = tuple(as_integer(side, "a side of shape") for side in shape)
    arrays = as_batch(images, "images", channel_axis)
    return _core.FilterJob(arrays, sides, channel_axis is not None, bool(zero_aliasing))


def _peaks(peaks: PeakValues, labels: Iterable[Hashable] | None, count: int) -> list[float]:
    if isinstance(peaks, float) and labels is None:
        return [peaks]
    if not isinstance(peaks, Mapping):
        if labels is not None:
            raise ValueError("labels are given, so peaks must be a dict with a value for each")
        return as_numbers(peaks, "peaks")
    if labels is None:
        raise ValueError("peaks is a dict by class, so labels must give each image's class")
    labels = list(labels)
    if len(labels) != count:
        raise ValueError(f"there are {len(labels)} labels for {count} images, but each needs one")
    try:
        return as_numbers([peaks[label] for label in labels], "peaks")
    except KeyError as error:
        raise ValueError(f"peaks has no value for the class {error}") from None


def _weights(weights: ArrayLike | None) -> list[float]:
    if weights is not None and np.size(weights) == 0:
        raise ValueError("weights is empty but must hold one for each image, or be None")
    return [] if weights is None else as_numbers(weights, "weights")


def _noise(spectrum: Any, channel_axis: int | None, job: _core.FilterJob) -> Array | None:
    if spectrum is None:
        return None
    if isinstance(spectrum, ARField):
        return spectrum.spectrum(job.spectrum_shape(), with_noise=True)
    return as_array(spectrum, "noise_spectrum", channel_axis if np.ndim(spectrum) == 3 else None)
