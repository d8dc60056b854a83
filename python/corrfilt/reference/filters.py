"""Composite filters, on full complex spectra with a matrix over the channels at each frequency.

A constrained design is h = T^-1 X (X' T^-1 X)^-1 u, and an unconstrained one h = T^-1 m. With zero
aliasing, T is written out as a dense matrix over the kernel's values, so keep those images small.
"""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from .._results import Cascade, ScatterReduction
from .._types import Array, PeakValues, Shape
from ._filter import Filter, recentred
from ._pixels import channels_last
from .fields import ARField

__all__ = [
    "Filter",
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

type _Images = Iterable[ArrayLike]
type _Labels = Iterable[Hashable] | None


class _Training:
    """Images are (n, rows, columns, channels), and a power has a second axis of channels."""

    def __init__(
        self,
        images: _Images,
        shape: Shape | None,
        channel_axis: int | None = None,
        zero_aliasing: bool = False,
        weights: ArrayLike | None = None,
    ) -> None:
        pixels = [channels_last(image, channel_axis) for image in images]
        rows, columns, _ = pixels[0].shape
        self.shape = (rows, columns) if shape is None else shape
        self.plane = (2 * rows, 2 * columns) if zero_aliasing else self.shape
        self.channel_axis, self.zero_aliasing = channel_axis, zero_aliasing
        self.shares = np.ones(len(pixels)) if weights is None else np.array(weights, dtype=float)
        self.shares /= self.shares.sum()
        self.images = np.array([recentred(image, self.shape) for image in pixels])
        self.spectra = np.fft.fft2([recentred(image, self.plane) for image in pixels], axes=(1, 2))
        self.mean = np.tensordot(self.shares, self.spectra, 1)
        self.power = self.power_of(self.spectra)

    def power_of(self, spectra: Array) -> Array:
        return np.asarray(np.einsum("n,nyxi,nyxj->yxij", self.shares, spectra, spectra.conj()))

    def noise(self, spectrum: ArrayLike | ARField | None = None) -> Array:
        """Scaled to the images' mean power."""
        if isinstance(spectrum, ARField):
            spectrum = spectrum.spectrum(self.plane, with_noise=True)
        given = np.ones(self.plane) if spectrum is None else np.asarray(spectrum)
        power = channels_last(given, self.channel_axis if given.ndim == 3 else None)
        # A real filter answers alike to opposite frequencies.
        power = power + np.roll(power[::-1, ::-1], 1, axis=(0, 1))
        level = np.einsum("yxii->yxi", self.power).real.mean()
        return np.asarray(level * power[..., None] / power.mean() * np.eye(self.mean.shape[2]))

    def under_kernel(self, spectrum: Array) -> Array:
        return recentred(np.fft.ifft2(spectrum, axes=(0, 1)).real, self.shape)

    def times(self, power: Array, kernel: Array) -> Array:
        spectrum = np.fft.fft2(recentred(kernel, self.plane), axes=(0, 1))
        return self.under_kernel(np.einsum("yxij,yxj->yxi", power, spectrum))

    def solve(self, penalty: Array, targets: Array) -> Array:
        """T^-1 times each target."""
        if not self.zero_aliasing:
            present = abs(penalty).max(axis=(2, 3), keepdims=True) > 1e-28 * abs(penalty).max()
            inverse = np.linalg.pinv(penalty * present, rtol=1e-12, hermitian=True)
            return np.array([self.times(inverse, target) for target in targets])
        units = np.eye(targets[0].size).reshape(-1, *targets[0].shape)
        return _solve_dense(_rows(np.array([self.times(penalty, u) for u in units])), targets)

    def filter(self, kernel: Array, bias: float = 0) -> Filter:
        axis = self.channel_axis
        return Filter(kernel[..., 0] if axis is None else np.moveaxis(kernel, -1, axis), axis, bias)

    def meeting(self, solutions: Array, peaks: PeakValues, labels: _Labels) -> Filter:
        """The combination of `solutions`, T^-1 X, that meets the peak values."""
        if isinstance(peaks, Mapping):
            peaks = [peaks[label] for label in (() if labels is None else labels)]
        wanted = np.broadcast_to(np.asarray(peaks, dtype=np.float64), len(solutions))
        weights = np.linalg.lstsq(_rows(self.images) @ _rows(solutions).T, wanted)[0]
        return self.filter(np.tensordot(weights, solutions, 1))

    def constrained(self, penalty: Array, peaks: PeakValues, labels: _Labels) -> Filter:
        return self.meeting(self.solve(penalty, self.images), peaks, labels)

    def unconstrained(self, penalty: Array, target: Array) -> Array:
        return np.asarray(self.solve(penalty, self.under_kernel(target)[None])[0])

    def gaussian(self, sigma: float) -> Array:
        """The spectrum of a peak of height 1 at no shift."""
        down, across = (np.fft.fftfreq(side, 1 / side) for side in self.plane)
        squares = down[:, None] ** 2 + across**2
        peak = np.exp(-squares / (2 * sigma**2)) if sigma else squares == 0
        return np.fft.fft2(peak).real[..., None]


def _rows(images: Array) -> Array:
    return images.reshape(len(images), -1)


def _solve_dense(matrix: ArrayLike, images: Array) -> Array:
    return np.linalg.solve(np.asarray(matrix, float), _rows(images).T).T.reshape(images.shape)


def mace(
    images: _Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    labels: _Labels = None,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    data = _Training(images, shape, channel_axis, zero_aliasing, weights)
    return data.constrained(data.power, peaks, labels)


def sdf(
    images: _Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    labels: _Labels = None,
    channel_axis: int | None = None,
) -> Filter:
    data = _Training(images, shape, channel_axis)
    return data.meeting(data.images, peaks, labels)


def mvsdf(
    images: _Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    labels: _Labels = None,
    noise_spectrum: ArrayLike | ARField | None = None,
    covariance: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    data = _Training(images, shape, channel_axis, zero_aliasing)
    if covariance is None:
        return data.constrained(data.noise(noise_spectrum), peaks, labels)
    return data.meeting(_solve_dense(covariance, data.images), peaks, labels)


def otsdf(
    images: _Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    alpha: float = 0.1,
    labels: _Labels = None,
    noise_spectrum: ArrayLike | ARField | None = None,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    data = _Training(images, shape, channel_axis, zero_aliasing, weights)
    penalty = (1 - alpha) * data.power + alpha * data.noise(noise_spectrum)
    return data.constrained(penalty, peaks, labels)


def minace(
    images: _Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    noise_level: float = 0.01,
    labels: _Labels = None,
    noise_spectrum: ArrayLike | ARField | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    data = _Training(images, shape, channel_axis, zero_aliasing)
    largest = (abs(data.spectra) ** 2).max(axis=0)[..., None] * np.eye(data.mean.shape[2])
    penalty = np.maximum(largest, noise_level * data.noise(noise_spectrum))
    return data.constrained(penalty, peaks, labels)


def umace(
    images: _Images,
    shape: Shape | None = None,
    *,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    data = _Training(images, shape, channel_axis, zero_aliasing, weights)
    return data.filter(data.unconstrained(data.power, data.mean))


def mach(
    images: _Images,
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
    data = _Training(images, shape, channel_axis, zero_aliasing, weights)
    spread = data.power_of(data.spectra - data.mean)
    penalty = alpha * data.noise(noise_spectrum) + beta * data.power + gamma * spread
    return data.filter(data.unconstrained(penalty, data.mean))


def asef(
    images: _Images,
    shape: Shape | None = None,
    *,
    sigma: float = 2.0,
    regularization: float = 0.01,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    data = _Training(images, shape, channel_axis, zero_aliasing, weights)
    ridge, peak = regularization * data.noise(), data.gaussian(sigma)
    exact = [
        data.unconstrained(np.einsum("yxi,yxj->yxij", x, x.conj()) + ridge, x * peak)
        for x in data.spectra
    ]
    return data.filter(np.tensordot(data.shares, exact, 1))


def mosse(
    images: _Images,
    shape: Shape | None = None,
    *,
    sigma: float = 2.0,
    regularization: float = 0.01,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    data = _Training(images, shape, channel_axis, zero_aliasing, weights)
    penalty = data.power + regularization * data.noise()
    return data.filter(data.unconstrained(penalty, data.mean * data.gaussian(sigma)))


def mmcf(
    images: _Images,
    is_target: ArrayLike,
    shape: Shape | None = None,
    *,
    alpha: float = 0.1,
    cost: float = 10.0,
    noise_spectrum: ArrayLike | ARField | None = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> Filter:
    data = _Training(images, shape, channel_axis, zero_aliasing)
    penalty = (1 - alpha) * data.power + alpha * data.noise(noise_spectrum)
    solutions = data.solve(penalty, data.images)
    gram = _rows(data.images) @ _rows(solutions).T
    signs = np.where(np.asarray(is_target) > 0, 1.0, -1.0)
    # The support vector machine's dual, in each image's multiplier times its sign.
    weights = optimize.minimize(
        lambda w: (w @ gram @ w / 2 - signs @ w, gram @ w - signs),
        np.zeros(len(signs)),
        jac=True,
        method="SLSQP",
        bounds=np.sort([np.zeros(len(signs)), cost * signs], axis=0).T,
        constraints=optimize.LinearConstraint(np.ones(len(signs)), 0, 0),
        options={"ftol": 1e-15, "maxiter": 1000},
    ).x
    # The bias lies between those that the images which could weigh more, and less, ask for.
    wanted = signs - gram @ weights
    below = wanted[weights < np.maximum(cost * signs, 0) - 1e-7].max()
    above = wanted[weights > np.minimum(cost * signs, 0) + 1e-7].min()
    return data.filter(np.tensordot(weights, solutions, 1), (below + above) / 2)


def reduce_scatter(
    images: _Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    power: float = 3.0,
    max_rounds: int = 50,
    labels: _Labels = None,
    channel_axis: int | None = None,
    zero_aliasing: bool = False,
) -> ScatterReduction[Filter]:
    images = list(images)
    weights = np.ones(len(images))
    rounds: list[tuple[Array, Array, float, float]] = []
    while len(rounds) <= max_rounds:
        data = _Training(images, shape, channel_axis, zero_aliasing, weights)
        design = data.constrained(data.power, peaks, labels)
        energies = design.energies(images, circular=not zero_aliasing)
        if rounds and energies.var() >= rounds[-1][3]:
            break
        best = design
        rounds.append((weights, energies, energies.mean(), energies.var()))
        weights = (energies / energies.max()) ** power
    return ScatterReduction(best, *map(np.array, zip(*rounds, strict=True)))


def split_mace(
    images: _Images,
    peaks: PeakValues = 1.0,
    shape: Shape | None = None,
    *,
    labels: _Labels = None,
    weights: ArrayLike | None = None,
) -> Cascade[Filter]:
    data = _Training(images, shape, weights=weights)
    power = data.power[..., 0, 0].real
    prefilter = np.where(power > 1e-28 * power.max(), power, np.inf) ** -0.5
    whitened = np.fft.ifft2(prefilter * data.spectra[..., 0]).real
    return Cascade(prefilter, whitened, sdf(whitened, peaks, labels=labels))
