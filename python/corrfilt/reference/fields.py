"""Autoregressive fields and their Wiener filters, from the formulas."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import itemgetter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, linalg, ndimage, optimize, special

from .._types import Array

__all__ = ["ARField", "Denoised", "denoise", "denoise_with_report", "fit"]

# Gaps are filled, and then again from each round's estimate.
_ROUNDS = 4


class ARField:
    def __init__(
        self,
        rho: ArrayLike,
        multiplicity: ArrayLike = 1,
        *,
        mean: float = 0.0,
        variance: float = 1.0,
        noise_variance: float = 0.0,
    ) -> None:
        roots, counts = np.broadcast_arrays(np.atleast_1d(rho), multiplicity)
        self.rho, self.multiplicity = tuple(roots.tolist()), tuple(counts.tolist())
        self.mean, self.variance, self.noise_variance = mean, variance, noise_variance
        self._axes = list(zip(self.rho, self.multiplicity, strict=True))

    @classmethod
    def from_intervals(
        cls,
        intervals: ArrayLike,
        multiplicity: ArrayLike = 1,
        *,
        level: float = 1 / math.e,
        **moments: float,
    ) -> Self:
        def root(lag: float, m: int) -> Any:
            return optimize.brentq(
                lambda rho: _correlation(rho, m, lag) - level, 0, 1 - 1e-15, xtol=1e-16
            )

        return cls(np.vectorize(root)(intervals, multiplicity), multiplicity, **moments)

    @property
    def ndim(self) -> int:
        return len(self._axes)

    @property
    def snr(self) -> float:
        return self.variance / self.noise_variance if self.noise_variance else math.inf

    @property
    def beta(self) -> float:
        return math.exp(self.log_beta)

    @property
    def log_beta(self) -> float:
        return sum(math.log(_beta_squared(*axis)) / 2 for axis in self._axes)

    def intervals(self, level: float = 1 / math.e) -> tuple[float, ...]:
        def lag(rho: float, m: int) -> Any:
            return optimize.brentq(lambda x: _correlation(abs(rho), m, x) - level, 0, 1e9)

        return tuple(lag(*axis) for axis in self._axes)

    def correlation(self, lags: ArrayLike) -> Any:
        by_axis: Any = [lags] if len(self._axes) == 1 else np.moveaxis(np.asarray(lags), -1, 0)
        return math.prod(_correlation(*a, lag) for a, lag in zip(self._axes, by_axis, strict=True))

    def spectrum(self, shape: Any, *, with_noise: bool = False) -> Array:
        waves = (2 * np.pi * np.fft.fftfreq(n) for n in np.atleast_1d(shape))
        power = _outer([_spectrum(*a, w) for a, w in zip(self._axes, waves, strict=True)])
        return np.asarray(self.variance * power + with_noise * self.noise_variance)

    def simulate(self, shape: Any, seed: int = 0) -> Array:
        """White noise times the Cholesky factor of each axis's correlation: for small fields."""
        field = _white(np.prod(shape), seed).reshape(shape)
        for k, axis in enumerate(self._axes):
            factor = np.linalg.cholesky(_toeplitz(*axis, field.shape[k]))
            field = np.moveaxis(np.tensordot(factor, field, (1, k)), 0, k)
        return np.asarray(self.mean + math.sqrt(self.variance) * field)

    def wiener_error(self, snr: ArrayLike | None = None) -> Any:
        """The mean of S / (1 + snr S) over all frequencies, as an integral over S's moments."""
        ratios = np.asarray(self.snr if snr is None else snr, float)
        rules = [_log_spectrum_rule(abs(rho), m) for rho, m in self._axes]

        def log_moments(s: Array) -> Any:
            return sum(np.log(np.exp(np.outer(s, values)) @ weights) for values, weights in rules)

        crossings = np.arange(1, 20) / 20
        at_crossings = log_moments(crossings)

        def error(q: float) -> Any:
            peaks = crossings * np.log(q) + at_crossings
            best = np.argmin(peaks - np.log(np.sin(np.pi * crossings)))
            c, room = crossings[best], 40 - peaks[best]
            step = 2 * np.pi / max(room / c, (room + np.log(q)) / (1 - c))
            s = c + 1j * np.arange(0, 13, step)
            terms = np.exp((s - 1) * np.log(q) + log_moments(s)) / np.sin(np.pi * s)
            return step * (terms.real.sum() - terms[0].real / 2)

        return np.vectorize(error)(ratios)[()]

    def wiener_weights(self, snr: float | None = None, radius: Any = 8) -> Array:
        """Solves the Wiener-Hopf equations of the window."""
        shape = 2 * np.broadcast_to(radius, len(self._axes)) + 1
        matrix = reduce(np.kron, (_toeplitz(*a, n) for a, n in zip(self._axes, shape, strict=True)))
        noisy = matrix + np.eye(len(matrix)) / (snr or self.snr)
        return np.linalg.solve(noisy, matrix[len(matrix) // 2]).reshape(shape)

    def wiener_filter(self, data: ArrayLike, snr: float | None = None) -> Array:
        samples = np.asarray(data, float)
        gaps = ~np.isfinite(samples)
        noisy = _filled(np.where(gaps, np.nan, samples))[0]
        for _ in range(_ROUNDS if gaps.any() else 1):
            estimate = self._filtered(noisy, snr or self.snr)
            noisy = np.where(gaps, estimate, samples)
        return np.where(gaps, samples, estimate)

    def _filtered(self, noisy: Array, snr: float) -> Array:
        padded, inside = mirrored_out(noisy - self.mean)
        power = snr * self._cosine_power(padded.shape)
        coefficients = fft.dctn(padded) * power / (1 + power)
        return np.asarray(self.mean + fft.idctn(coefficients)[inside])

    def _cosine_power(self, shape: Sequence[int]) -> Array:
        """The variance of each coefficient of the orthonormal cosine transform."""

        def along(rho: float, m: int, n: int) -> Any:
            if n >= 2**15:
                return _spectrum(rho, m, np.pi * np.arange(n) / n)
            return np.diag(fft.dctn(_toeplitz(rho, m, n), norm="ortho")).clip(1e-300)

        return _outer([along(*axis, n) for axis, n in zip(self._axes, shape, strict=True)])


@dataclass(frozen=True, eq=False)
class Denoised:
    data: Array
    fields: tuple[ARField, ...]
    noise_variance: Array
    error_variance: Array


def fit(
    data: ArrayLike,
    noise_variance: float | None = None,
    *,
    multiplicity: Any = None,
    no_data: float | None = None,
) -> ARField:
    """Maximises the likelihood of all the cosine coefficients, where the core sorts them into bins.

    For small data. Unlike the core, it may take edges and tones for noise.
    """
    options = {"multiplicity": multiplicity, "no_data": no_data, "adaptive": False}
    return denoise_with_report(data, noise_variance, **options).fields[0]


def denoise(
    data: ArrayLike,
    noise_variance: ArrayLike | None = None,
    channel_axis: int | None = None,
    *,
    multiplicity: Any = None,
    no_data: float | None = None,
    adaptive: bool = True,
) -> Array:
    options = {"multiplicity": multiplicity, "no_data": no_data, "adaptive": adaptive}
    return denoise_with_report(data, noise_variance, channel_axis, **options).data


def denoise_with_report(
    data: ArrayLike,
    noise_variance: ArrayLike | None = None,
    channel_axis: int | None = None,
    *,
    multiplicity: Any = None,
    no_data: float | None = None,
    adaptive: bool = True,
) -> Denoised:
    """For small data. Where `adaptive`, it adapts in full. It fits each band's noise apart."""
    samples = np.asarray(data, float)
    given = samples[None] if channel_axis is None else np.moveaxis(samples, channel_axis, 0)
    gaps = ~np.isfinite(given) | (given == no_data)
    holed = np.where(gaps, np.nan, given)
    if noise_variance is None and len(given) > 1:
        noise_variance = [fit(band, multiplicity=multiplicity).noise_variance for band in holed]
    deviations = np.sqrt(
        np.broadcast_to(1 if noise_variance is None else noise_variance, len(given))
    )
    bands, near_data = map(np.array, zip(*map(_filled, holed), strict=True))
    # The fillings hold no noise, and little detail far from the data.
    coverage = near_data.mean(), 1 - gaps.mean()

    for left in reversed(range(_ROUNDS if gaps.any() else 1)):
        whitened = bands.reshape(len(bands), -1) / deviations[:, None]
        vectors = np.linalg.eigh(np.atleast_2d(np.cov(whitened)))[1][:, ::-1]
        # A column for each component, of unit length in the bands' own units.
        to_bands = deviations[:, None] * vectors
        lengths = np.linalg.norm(to_bands, axis=0)
        to_bands /= lengths
        components, fields = np.tensordot(np.linalg.inv(to_bands), bands, 1), []
        for noisy, length in zip(components, lengths, strict=True):
            noise = None if noise_variance is None else length**2 * coverage[1]
            field = _most_likely(noisy, noise, multiplicity)
            field.variance /= coverage[0]
            field.noise_variance /= coverage[1]
            first = field.wiener_filter(noisy) - field.mean
            if adaptive and left == 0:
                first = adapt(noisy - field.mean, first, field.noise_variance)
            noisy[...] = first + field.mean
            fields.append(field)
        estimate = np.tensordot(to_bands, components, 1)
        bands = np.where(gaps, estimate, given)

    result = np.where(gaps, given, estimate)
    return Denoised(
        result[0] if channel_axis is None else np.moveaxis(result, 0, channel_axis),
        tuple(fields),
        to_bands**2 @ [field.noise_variance for field in fields],
        to_bands**2 @ [field.variance * field.wiener_error() for field in fields],
    )


def _most_likely(samples: Array, noise_variance: float | None, multiplicity: Any) -> ARField:
    power = fft.dctn(samples, norm="ortho").ravel()[1:] ** 2

    def field(x: Array, roots: Any) -> ARField:
        noise = np.exp(x[-1]) if noise_variance is None else noise_variance
        moments = {"mean": samples.mean(), "variance": np.exp(x[-2]), "noise_variance": noise}
        return ARField(np.tanh(x[:-2]), roots, **moments)

    def misfit(x: Array, roots: Any) -> Any:
        model = field(x, roots)
        expected = model.variance * model._cosine_power(samples.shape).ravel()[1:]
        expected += model.noise_variance
        return np.sum(np.log(expected) + power / expected) / 2

    def best(roots: Any) -> tuple[float, ARField]:
        level = np.log(power.mean())
        bounds = [(-6, 6)] * samples.ndim + [(level - 28, level + 5)] * 2
        start = [1.0] * samples.ndim + [level - 1] * 2
        found = optimize.minimize(misfit, start, (roots,), bounds=bounds, tol=1e-12)
        return found.fun + 1.5 * np.sum(roots), field(found.x, roots)

    choices = itertools.product(range(1, 5), repeat=samples.ndim)
    _, chosen = min(
        map(best, choices if multiplicity is None else [multiplicity]), key=itemgetter(0)
    )
    return chosen


def _filled(values: Array, depth: int = 0) -> tuple[Array, float]:
    """Halves the axes by turns until no NaN is left, and interpolates on the way back.

    Also gives the share that is data once each axis has been halved twice.
    """
    gaps, axis = np.isnan(values), depth % values.ndim
    if not gaps.any():
        return values, 1
    places = np.arange(values.shape[axis])
    even, odd = (values.take(places[::2] + i, axis, mode="clip") for i in (0, 1))
    means, share = _filled((np.fmin(even, odd) + np.fmax(even, odd)) / 2, depth + 1)
    near, far = (means.take(places // 2 + i, axis, mode="clip") for i in (0, places % 2 * 2 - 1))
    filled = np.where(gaps, 0.75 * near + 0.25 * far, values)
    return filled, share if depth < 2 * values.ndim else 1 - gaps.mean()


def adapt(noisy: Array, first: Array, noise_variance: float) -> Array:
    """Filters each band of an undecimated Haar transform with the variance around each sample."""
    axes, levels = noisy.ndim, {1: 6, 2: 4, 3: 2}[noisy.ndim]

    def guarded(estimate: Array, y: Array, band_noise: float) -> Array:
        limit, removed = 4.5**2 * band_noise, y - estimate
        return np.asarray(estimate + removed * (1 - (limit / np.maximum(removed**2, limit)) ** 4))

    def refined(y: Array, x: Array, depth: int, is_lowest: bool) -> Array:
        level, axis = divmod(depth, axes)
        band_noise = noise_variance * 2**depth
        if axis == 0 and not is_lowest:
            variance = 0.85 * ndimage.uniform_filter(y * x, 9 if axes == 1 else 3).clip(0)
            return guarded(y * variance / (variance + band_noise), y, band_noise)
        if level == levels:
            return guarded(x, y, band_noise)
        y_next, x_next = (np.roll(a, -(2**level), axis) for a in (y, x))
        low = refined(y + y_next, x + x_next, depth + 1, is_lowest)
        high = refined(y - y_next, x - x_next, depth + 1, False)
        return np.asarray((low + high + np.roll(low - high, 2**level, axis)) / 4)

    halo = 2**levels + 4
    y, x = (np.pad(a, halo, "symmetric") for a in (noisy, first))
    return refined(y, x, 0, True)[(slice(halo, -halo),) * axes]


def mirrored_out(samples: Array) -> tuple[Array, tuple[slice, ...]]:
    """Long axes with a prime factor above 13 grow, on both sides, to a length with none above 5."""

    def extra(n: int) -> int:
        is_quick = n < 200 or (2 * 3 * 5 * 7 * 11 * 13) ** 64 % n == 0
        return 0 if is_quick else int(fft.next_fast_len(n, real=True)) - n

    pads = [(extra(n) // 2, extra(n) - extra(n) // 2) for n in samples.shape]
    inside = tuple(slice(pad[0], pad[0] + n) for pad, n in zip(pads, samples.shape, strict=True))
    return np.pad(samples, pads, "symmetric") if np.any(pads) else samples, inside


def _outer(factors: list[Array]) -> Array:
    return reduce(np.multiply.outer, factors)


def _beta_squared(rho: float, m: int) -> float:
    total = sum((math.comb(m - 1, i) * rho**i) ** 2 for i in range(m))
    return ((1 - rho) * (1 + rho)) ** (2 * m - 1) / total


def _correlation(rho: float, m: int, lags: Any) -> Any:
    g = rho**2 / ((1 - rho) * (1 + rho))

    def polynomial(lag: Any) -> Any:
        terms = (special.binom(lag + m - 1, m - 1 - i) * g**i for i in range(m))
        return sum(math.comb(m - 1 + i, i) * term for i, term in enumerate(terms))

    return rho ** np.abs(lags) * polynomial(np.abs(lags)) / polynomial(0)


def _toeplitz(rho: float, m: int, n: int) -> Array:
    return np.asarray(linalg.toeplitz(_correlation(float(rho), m, np.arange(n))))


def _spectrum(rho: float, m: int, waves: Array) -> Array:
    return np.asarray(_beta_squared(rho, m) / abs(1 - rho * np.exp(1j * waves)) ** (2 * m))


def _log_spectrum_rule(rho: float, m: int) -> tuple[Array, Array]:
    """Values of the spectrum's logarithm, and the share of the frequencies that each stands for."""
    spread = 2 * math.atanh(rho)
    n = math.ceil(6 * m * spread) + 16
    x = spread * np.cos((np.arange(n) + 0.5) * np.pi / n)
    values = math.log(_beta_squared(rho, m)) - m * (math.log((1 - rho) * (1 + rho)) + x)
    sinh_over = special.exprel(spread + x) * special.exprel(spread - x) * math.exp(-spread)
    return values, np.exp(x / 2) / (n * np.sqrt(sinh_over))


def _white(count: int, seed: int) -> Array:
    """Box and Muller's method on SplitMix64."""
    key = np.array([seed], np.uint64)
    for _ in range(2):
        key = (key ^ key >> 32) * 0xD6E8FEB86659FD93
    bits: Array = key + np.arange(1, count // 2 + 2, dtype=np.uint64) * 0x9E3779B97F4A7C15
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    bits ^= bits >> 31
    radius = np.sqrt(-2 * np.log(((bits >> 24) + 0.5) / 2**40))
    angle = 2 * np.pi * (bits % 2**24 / 2**24 - 0.5)
    return np.ravel([radius * np.cos(angle), radius * np.sin(angle)], "F")[:count]
