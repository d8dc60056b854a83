"""A designed filter, and what can be measured with it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_array, as_batch, as_count
from ._correlation import correlate
from ._results import PlaneStatistics
from ._types import Array, Floats, Images, Mode


@dataclass(frozen=True, eq=False)
class Filter:
    """A designed filter.

    An image smaller than the kernel is thought of as padded with zeros, with its pixel
    `(rows // 2, columns // 2)` on the same element of the kernel.
    """

    kernel: Floats
    """The weights that an image is correlated with."""
    channel_axis: int | None = None
    """The axis of channels in the kernel and its images. With None it takes their luminance."""
    bias: float = 0.0
    """Added to every correlation. Only `mmcf` has one."""

    @cached_property
    def spectrum(self) -> NDArray[np.complex128]:
        """The transform of the kernel's rows and columns, as `numpy.fft.fft2` gives it."""
        channels = self._native().spectrum()
        if self.channel_axis is None:
            return np.asarray(channels[0])
        return np.moveaxis(channels, 0, self.channel_axis)

    def correlate(self, image: ArrayLike, mode: Mode = "same") -> Array:
        """Scan an image. In mode "same" an object peaks at its pixel (rows // 2, columns // 2)."""
        result = correlate(image, self.kernel, mode, channel_axis=self.channel_axis)
        if self.bias:
            result += self.bias
        return result

    def plane(self, image: ArrayLike) -> Floats:
        """The circular correlation with an image that is no larger than the kernel.

        It has the kernel's rows and columns, and no shift is at `(rows // 2, columns // 2)`.
        """
        return self._native().plane(as_array(image, "image", self.channel_axis))

    def statistics(self, images: Images) -> PlaneStatistics:
        """Tables II and III of the MACE paper, for each image's `plane`."""
        table = np.array(self._native().statistics(as_batch(images, "images", self.channel_axis)))
        centre, peak, _, _, n, psr = table.T
        return PlaneStatistics(centre, peak, table[:, 2:4].astype(np.intp), n, psr)

    def energies(self, images: Images, *, circular: bool = True) -> Floats:
        """For each image, the sum of squares of its correlation with the kernel, less the bias.

        Args:
            circular: If false, of the linear correlation at every overlap, as in mode "full".
        """
        arrays = as_batch(images, "images", self.channel_axis)
        return np.array(self._native().energies(arrays, circular))

    def quantized(self, levels: int) -> Filter:
        """The kernel rounded to this many evenly spaced grey levels, one of which is zero."""
        return adopt(self._native().quantized(as_count(levels, "levels") or 0), self.channel_axis)

    def _native(self) -> _core.Filter:
        return _core.Filter(as_array(self.kernel, "kernel", self.channel_axis), self.bias)


def adopt(native: _core.Filter, channel_axis: int | None) -> Filter:
    bands = native.kernel()
    kernel = bands[..., 0] if channel_axis is None else np.moveaxis(bands, -1, channel_axis)
    return Filter(kernel, channel_axis, native.bias())
