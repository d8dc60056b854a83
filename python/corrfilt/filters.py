"""Composite correlation filters: one kernel that gives a chosen peak for each of many images."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_array, as_images
from ._correlation import correlate
from ._types import Array, Floats, Images, Mode

__all__ = ["Filter", "mace", "otsdf"]


@dataclass(frozen=True, eq=False)
class Filter:
    """A designed filter.

    An image smaller than the kernel is thought of as padded with zeros, with its pixel
    `(rows // 2, columns // 2)` on the same element of the kernel.
    """

    kernel: Floats

    @cached_property
    def spectrum(self) -> NDArray[np.complex128]:
        """The kernel's transform, as `numpy.fft.fft2` gives it."""
        return _core.filter_spectrum(self.kernel)

    def correlate(self, image: ArrayLike, mode: Mode = "same") -> Array:
        """Scan an image. In mode "same" an object peaks at its pixel (rows // 2, columns // 2)."""
        return correlate(image, self.kernel, mode)

    def energies(self, images: Images) -> Floats:
        """For each image, the sum of squares of its circular correlation with the kernel."""
        return np.array(_core.filter_energies(self.kernel, as_images(images, "images")))


def mace(images: Images, peaks: ArrayLike = 1.0, shape: tuple[int, int] | None = None) -> Filter:
    """The minimum average correlation energy filter.

    Of all kernels with `sum(kernel * image) == peak` for each image, it has the least mean energy
    of circular correlation, and so the sharpest peaks. It forgives little noise or change; `otsdf`
    forgives more.

    Args:
        images: Of one shape. Colour becomes luminance.
        peaks: One value for all images, or one for each.
        shape: The kernel's, if it is to be larger than the images.
    """
    return Filter(_core.mace(as_images(images, "images"), _values(peaks), shape))


def otsdf(
    images: Images,
    peaks: ArrayLike = 1.0,
    shape: tuple[int, int] | None = None,
    *,
    alpha: float = 0.1,
    noise_spectrum: ArrayLike | None = None,
) -> Filter:
    """The optimal trade-off filter between sharp peaks and tolerance of noise.

    It meets the constraints of `mace`, and minimises under the power `(1 - alpha) D + alpha C`. D
    is the images' mean power spectrum and C the noise's, each scaled to a mean of 1.

    Args:
        alpha: 0 gives `mace`; 1 minimises the response to noise alone.
        noise_spectrum: C, in the shape and order of `Filter.spectrum`. White if None.
    """
    noise = None if noise_spectrum is None else as_array(noise_spectrum, "noise_spectrum")
    return Filter(_core.otsdf(as_images(images, "images"), _values(peaks), shape, alpha, noise))


def _values(peaks: ArrayLike) -> list[float]:
    array = np.asarray(peaks)
    if array.ndim > 1 or array.dtype.kind not in "biuf":
        raise ValueError(f"peaks is {peaks!r} but must be a real number or a sequence of them")
    return [float(peak) for peak in array.flat]
