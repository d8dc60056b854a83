"""Autoregressive random fields with multiple roots: simulate, fit, predict the error, denoise.

Along each axis, white noise passes `multiplicity` times through `y[t] = rho y[t - 1] + x[t]`.
`snr` is the field's variance divided by that of the added white noise, not in decibels. Where it
is None, the field's own is used.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_count, as_numbers
from ._types import Array, Floats

__all__ = ["ARField", "Denoised", "denoise", "denoise_with_report", "fit"]

type Counts = int | Sequence[int]


class ARField:
    """A stationary Gaussian field whose correlation is a product over its axes.

    Args:
        rho: The root of each axis, between -1 and 1.
        multiplicity: How often each root repeats: one for each axis, or one for all. A higher one
            gives a smoother field.
        mean: The field's mean.
        variance: The field's variance, without the noise.
        noise_variance: The variance of the white noise that is added to the field.
    """

    def __init__(
        self,
        rho: ArrayLike,
        multiplicity: Counts = 1,
        *,
        mean: float = 0.0,
        variance: float = 1.0,
        noise_variance: float = 0.0,
    ) -> None:
        self._native = _core.ARField(
            _by_axis(rho, "rho", multiplicity),
            _number(mean, "mean"),
            _number(variance, "variance"),
            _number(noise_variance, "noise_variance"),
        )

    @classmethod
    def from_intervals(
        cls,
        intervals: ArrayLike,
        multiplicity: Counts = 1,
        *,
        level: float = 1 / math.e,
        **moments: float,
    ) -> Self:
        """The field whose correlation falls to `level` at these lags, one for each axis.

        It takes `mean`, `variance` and `noise_variance` too.
        """
        axes = _by_axis(intervals, "intervals", multiplicity)
        lags, roots = [lag for lag, _ in axes], [count for _, count in axes]
        found = _core.ARField.from_intervals(lags, roots, _number(level, "level"))
        return cls([rho for rho, _ in found.axes], roots, **moments)

    @property
    def rho(self) -> tuple[float, ...]:
        return tuple(rho for rho, _ in self._native.axes)

    @property
    def multiplicity(self) -> tuple[int, ...]:
        return tuple(roots for _, roots in self._native.axes)

    @property
    def ndim(self) -> int:
        return len(self._native.axes)

    @property
    def mean(self) -> float:
        return self._native.moments[0]

    @property
    def variance(self) -> float:
        return self._native.moments[1]

    @property
    def noise_variance(self) -> float:
        return self._native.moments[2]

    @property
    def snr(self) -> float:
        """`variance / noise_variance`; infinite if there is no noise."""
        return self._native.snr()

    @property
    def beta(self) -> float:
        """The gain on white noise of variance 1 that gives the filtered field a variance of 1."""
        return self._native.beta()

    @property
    def log_beta(self) -> float:
        """The logarithm of `beta`, which may itself be too small for a float."""
        return self._native.log_beta()

    def intervals(self, level: float = 1 / math.e) -> tuple[float, ...]:
        """For each axis, the lag at which the size of the correlation falls to `level`."""
        return tuple(self._native.intervals(_number(level, "level")))

    def correlation(self, lags: ArrayLike) -> Any:
        """The correlation coefficient.

        Args:
            lags: (..., ndim), or of any shape if there is one axis. Integers where rho is negative.
        """
        places = _reals(lags, "lags")
        if self.ndim == 1 and (places.ndim < 2 or places.shape[-1] != 1):
            places = places[..., None]
        if places.shape[-1:] != (self.ndim,):
            raise ValueError(f"lags has shape {places.shape} but must be (..., {self.ndim})")
        values = self._native.correlation(places.reshape(-1, self.ndim))
        return values.reshape(places.shape[:-1])[()]

    def spectrum(self, shape: Counts, *, with_noise: bool = False) -> Floats:
        """The power at the frequencies of `numpy.fft.fftn`. Over all frequencies, its mean is the
        variance."""
        return self._native.spectrum(_counts(shape, "shape"), bool(with_noise))

    def simulate(self, shape: Counts, seed: int = 0) -> Floats:
        """A draw without noise, stationary from its first sample."""
        if not isinstance(seed, int | np.integer) or not 0 <= int(seed) < 2**64:
            raise ValueError(f"seed is {seed!r} but must be an integer from 0 to 2**64 - 1")
        return self._native.simulate(_counts(shape, "shape"), int(seed))

    def wiener_error(self, snr: ArrayLike | None = None) -> Any:
        """The variance of the Wiener filter's error on an endless grid, over the field's.

        Args:
            snr: One ratio or an array of them.
        """
        ratios = _reals(self._own_snr() if snr is None else snr, "snr")
        return self._native.wiener_error(ratios).reshape(ratios.shape)[()]

    def wiener_weights(self, snr: float | None = None, radius: Counts = 8) -> Floats:
        """The best weights for estimating a sample from those within `radius` of it.

        The middle weight divided by `snr` is that estimate's error, on the scale of `wiener_error`.
        """
        reach = _counts(radius, "radius")
        return self._native.wiener_weights(
            self._own_snr() if snr is None else _number(snr, "snr"),
            reach * self.ndim if len(reach) == 1 else reach,
        )

    def wiener_filter(self, data: ArrayLike, snr: float | None = None) -> Array:
        """Filter noisy samples of this field. NaN and infinity are no data, and are kept."""
        ratio = self._own_snr() if snr is None else _number(snr, "snr")
        return _masked_like(data, self._native.wiener_filter(as_array(data, "data"), ratio))

    def _own_snr(self) -> float:
        if not 0 < self.snr < math.inf:
            raise ValueError("snr must be given, as the field's variance or its noise's is 0")
        return self.snr

    @classmethod
    def _adopt(cls, native: _core.ARField) -> Self:
        field = cls.__new__(cls)
        field._native = native
        return field

    def __getstate__(self) -> tuple[Any, ...]:
        return tuple(self._native.axes), *self._native.moments

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._native = _core.ARField(*state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ARField) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.__getstate__())

    def __repr__(self) -> str:
        names = ("rho", "multiplicity", "mean", "variance", "noise_variance")
        return f"ARField({', '.join(f'{name}={getattr(self, name)}' for name in names)})"


@dataclass(frozen=True, eq=False)
class Denoised:
    """Denoised data, and what was found out about it."""

    data: Array
    fields: tuple[ARField, ...]
    """One for each uncorrelated mixture of the channels, the strongest first. Channels that are
    constant or free of noise have no part in them, and come back unchanged."""
    noise_variance: Floats
    """(channels,): as it was given or estimated."""
    error_variance: Floats
    """(channels,): the mean squared error that theory gives the filter before it adapts."""


def fit(
    data: ArrayLike,
    noise_variance: float | None = None,
    *,
    multiplicity: Counts | None = None,
    no_data: float | None = None,
) -> ARField:
    """The field and the white noise that are most likely to have added up to `data`.

    Args:
        data: A signal, an image, a volume or more. Each of its axes is one of the field's.
        noise_variance: Estimated if None.
        multiplicity: One for each axis, or one for all. Chosen from 1 to 4 if None.
        no_data: A value that stands for no data, as NaN, infinity and masked values do.
    """
    native = _core.fit_field(
        as_array(data, "data"),
        None if noise_variance is None else _number(noise_variance, "noise_variance"),
        [] if multiplicity is None else _counts(multiplicity, "multiplicity"),
        None if no_data is None else _number(no_data, "no_data"),
    )
    return ARField._adopt(native)


def denoise(
    data: ArrayLike,
    noise_variance: ArrayLike | None = None,
    channel_axis: int | None = None,
    *,
    multiplicity: Counts | None = None,
    no_data: float | None = None,
    adaptive: bool = True,
) -> Array:
    """Remove white noise from a signal, an image, a volume or a multispectral cube.

    The result is in floats, and is not clipped. No-data stays as it was.

    Args:
        noise_variance: One for all channels or one for each. Estimated if None.
        channel_axis: The axis of colours or spectral bands, which are decorrelated first.
        multiplicity: As in `fit`.
        no_data: As in `fit`.
        adaptive: Let the variance follow the data from place to place, unless that looks
            stationary. Without it, this is the fitted field's Wiener filter.
    """
    return denoise_with_report(
        data,
        noise_variance,
        channel_axis,
        multiplicity=multiplicity,
        no_data=no_data,
        adaptive=adaptive,
    ).data


def denoise_with_report(
    data: ArrayLike,
    noise_variance: ArrayLike | None = None,
    channel_axis: int | None = None,
    *,
    multiplicity: Counts | None = None,
    no_data: float | None = None,
    adaptive: bool = True,
) -> Denoised:
    """`denoise`, with the fitted fields, the noise and the predicted error."""
    values, fields, noise, error = _core.denoise(
        as_array(data, "data"),
        [] if noise_variance is None else _some(as_numbers(noise_variance, "noise_variance")),
        as_count(channel_axis, "channel_axis"),
        [] if multiplicity is None else _counts(multiplicity, "multiplicity"),
        None if no_data is None else _number(no_data, "no_data"),
        bool(adaptive),
    )
    if channel_axis is not None:
        values = np.moveaxis(values, 0, channel_axis)
    return Denoised(_masked_like(data, values), tuple(map(ARField._adopt, fields)), noise, error)


def _some(variances: list[float]) -> list[float]:
    if not variances:
        raise ValueError("noise_variance is empty but must hold one for each channel, or be None")
    return variances


def _masked_like(data: Any, values: Array) -> Array:
    if not np.ma.isMaskedArray(data):
        return values
    mask = np.ma.getmaskarray(data).copy()
    np.copyto(values, data.data, where=mask, casting="unsafe")
    return np.ma.MaskedArray(values, mask)


def _reals(values: Any, name: str) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} is {values!r} but must hold real numbers")
    return array


def _number(value: Any, name: str) -> float:
    if not isinstance(value, float | int) and _reals(value, name).ndim > 0:
        raise ValueError(f"{name} is {value!r} but must be one number")
    return float(value)


def _counts(values: Any, name: str) -> list[int]:
    items = list(values) if np.iterable(values) and not isinstance(values, str) else [values]
    counts = [as_count(item, name) for item in items]
    if not counts or None in counts:
        raise ValueError(f"{name} is {values!r} but must be an integer or a sequence of them")
    return [count or 0 for count in counts]


def _by_axis(values: Any, name: str, multiplicity: Counts) -> list[tuple[float, int]]:
    """Either may be one number that serves all axes."""
    numbers, roots = as_numbers(values, name), _counts(multiplicity, "multiplicity")
    if np.ndim(values) == 0:
        numbers *= len(roots)
    elif np.ndim(multiplicity) == 0:
        roots *= len(numbers)
    if len(numbers) != len(roots):
        raise ValueError(
            f"{name} has {len(numbers)} values and multiplicity {len(roots)}, "
            "but both must have one for each axis"
        )
    return list(zip(numbers, roots, strict=True))
