"""A designed filter, and what can be measured with it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from .._results import PlaneStatistics
from .._types import Array, Mode, Shape
from ._correlation import correlate
from ._peaks import psr
from ._pixels import channels_last


@dataclass(frozen=True, eq=False)
class Filter:
    kernel: Array
    channel_axis: int | None = None
    bias: float = 0.0

    @property
    def spectrum(self) -> Array:
        axes = [axis for axis in range(3) if axis != (self.channel_axis or 0) % 3]
        return np.fft.fft2(self.kernel, axes=(0, 1) if self.channel_axis is None else axes)

    def correlate(self, image: ArrayLike, mode: Mode = "same") -> Array:
        return correlate(image, self.kernel, mode, channel_axis=self.channel_axis) + self.bias

    def plane(self, image: ArrayLike) -> Array:
        kernel = channels_last(self.kernel, self.channel_axis)
        padded = recentred(channels_last(image, self.channel_axis), kernel.shape[:2])
        product = np.fft.fft2(padded, axes=(0, 1)) * np.fft.fft2(kernel, axes=(0, 1)).conj()
        return np.fft.fftshift(np.fft.ifft2(product.sum(axis=2)).real) + self.bias

    def statistics(self, images: Iterable[ArrayLike]) -> PlaneStatistics:
        planes = np.array([self.plane(image) ** 2 for image in images])
        _, rows, columns = planes.shape
        flat = planes.reshape(len(planes), -1)
        return PlaneStatistics(
            centre_intensity=planes[:, rows // 2, columns // 2],
            peak_intensity=flat.max(axis=1),
            peak_position=np.column_stack(np.divmod(flat.argmax(axis=1), columns)),
            n=(flat.max(axis=1) - flat.mean(axis=1)) / flat.std(axis=1),
            psr=np.array([psr(plane, peak_radius=0, sidelobe_radius=5) for plane in planes]),
        )

    def energies(self, images: Iterable[ArrayLike], *, circular: bool = True) -> Array:
        planes = (self.plane(x) if circular else self.correlate(x, "full") for x in images)
        return np.array([((plane - self.bias) ** 2).sum() for plane in planes])

    def quantized(self, levels: int) -> Filter:
        step = np.ptp(np.append(self.kernel, 0)) / (levels - 1)
        return replace(self, kernel=step * np.round(self.kernel / step))


def recentred(image: Array, shape: Shape) -> Array:
    """Cut, or padded with zeros, about pixel (rows // 2, columns // 2). Channels are last."""
    rows, columns = shape
    padded = np.pad(image, [(rows, rows), (columns, columns), (0, 0)])
    top, left = (n + side // 2 - n // 2 for n, side in zip(shape, image.shape, strict=False))
    return padded[top : top + rows, left : left + columns]
