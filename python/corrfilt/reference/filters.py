"""Composite filters, from H = T^-1 X (X* T^-1 X)^-1 u on full complex spectra."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Mode
from ._channels import channels_last
from ._correlation import correlate


@dataclass(frozen=True, eq=False)
class Filter:
    kernel: Array

    @property
    def spectrum(self) -> Array:
        return np.fft.fft2(self.kernel)

    def correlate(self, image: ArrayLike, mode: Mode = "same") -> Array:
        return correlate(image, self.kernel, mode)

    def energies(self, images: Iterable[ArrayLike]) -> Array:
        planes = np.fft.ifft2(_spectra(images, self.kernel.shape) * self.spectrum.conj()).real
        return np.asarray((planes**2).sum(axis=(1, 2)))


def mace(
    images: Iterable[ArrayLike], peaks: ArrayLike = 1.0, shape: tuple[int, int] | None = None
) -> Filter:
    spectra = _spectra(images, shape)
    return _constrained(spectra, (abs(spectra) ** 2).mean(axis=0), peaks)


def otsdf(
    images: Iterable[ArrayLike],
    peaks: ArrayLike = 1.0,
    shape: tuple[int, int] | None = None,
    *,
    alpha: float = 0.1,
    noise_spectrum: ArrayLike | None = None,
) -> Filter:
    spectra = _spectra(images, shape)
    power = (abs(spectra) ** 2).mean(axis=0)
    noise = np.ones_like(power) if noise_spectrum is None else np.asarray(noise_spectrum, float)
    # A real filter answers alike to opposite frequencies.
    noise = (noise + np.roll(noise[::-1, ::-1], 1, axis=(0, 1))) / 2
    penalty = (1 - alpha) * power / power.mean() + alpha * noise / noise.mean()
    return _constrained(spectra, penalty, peaks)


def _spectra(images: Iterable[ArrayLike], shape: tuple[int, ...] | None) -> Array:
    planes = np.array([channels_last(image, None)[..., 0] for image in images])
    padding = [
        (outer // 2 - inner // 2, outer - inner - (outer // 2 - inner // 2))
        for outer, inner in zip(shape or planes.shape[1:], planes.shape[1:], strict=True)
    ]
    return np.fft.fft2(np.pad(planes, [(0, 0), *padding]))


def _constrained(spectra: Array, penalty: Array, peaks: ArrayLike) -> Filter:
    x = spectra.reshape(len(spectra), -1).T
    t = np.where(penalty > 1e-28 * penalty.max(), penalty, np.inf).reshape(-1, 1)
    # By Parseval, a dot product of planes is that of their spectra over the number of pixels.
    u = np.broadcast_to(np.asarray(peaks, dtype=np.float64), len(spectra)) * penalty.size
    h = (x / t) @ np.linalg.lstsq(x.conj().T @ (x / t), u)[0]
    return Filter(np.fft.ifft2(h.reshape(penalty.shape)).real)
