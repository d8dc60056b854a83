"""The classifier's views, filters and scores, for settings that are given."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from .._types import Array
from . import pulse
from ._classes import BestClass
from ._detector import gradient_features
from ._filter import recentred
from ._pixels import channels_last

_PLANE_SIDES = (4, 8, 12, 16, 20, 32, 64, 128)


class FilterClassifier(BestClass):
    """With no search, no turns, and a cluster for each image. The images are of one size.

    The core estimates the prefilter from at most 512 images, and the offsets from at most 64.
    """

    def __init__(
        self, features: str, *, cell: int, alpha: float, remove_common: bool, color: bool = False
    ) -> None:
        self.features, self.cell, self.alpha = features, cell, alpha
        self.remove_common, self.color = remove_common, color

    def fit(self, images: Iterable[ArrayLike], labels: Iterable[Any]) -> FilterClassifier:
        images = list(images)
        self._labels = list(labels)
        own = np.array(self._labels)
        cells = self._features(images[0]).shape[:2]
        rows, columns = (min(side for side in _PLANE_SIDES if side >= n) for n in cells)
        self._plane = rows, columns

        spectra = np.array([self._spectrum(image) for image in images])
        power = np.einsum("nyxi,nyxj->yxij", spectra, spectra.conj())
        for axis in (0, 1):
            power = power / 2 + (np.roll(power, 1, axis) + np.roll(power, -1, axis)) / 4
        power /= np.einsum("yxii->yxi", power).real.mean()
        penalty = (1 - self.alpha) * power + self.alpha * np.eye(power.shape[-1])
        self._root = np.linalg.cholesky(penalty)

        views = np.array([self.prefiltered(image) for image in images])
        means = [views[own == label].mean(axis=0) for label in self.classes_]
        common = np.mean(means, axis=0) * self.remove_common
        fades = (np.sin(np.pi * (np.arange(n) + 0.5) / n) ** 0.5 for n in cells)
        taper = recentred(np.outer(*fades)[..., None], self._plane)
        self.kernels_ = np.array([_standardized((view - common) * taper) for view in views])

        peaks = np.array([circular_peaks(view, self.kernels_) for view in views])
        on_others = peaks.mean(axis=0, where=own[:, None] != own)
        self.offsets_ = 0.75 * (on_others - on_others.mean())
        return self

    def prefiltered(self, image: ArrayLike) -> Array:
        whitened = np.linalg.solve(self._root, self._spectrum(image)[..., None])[..., 0]
        return _standardized(np.fft.ifft2(whitened, axes=(0, 1)).real)

    def _scores(self, images: Iterable[ArrayLike]) -> Array:
        peaks = [circular_peaks(self.prefiltered(image), self.kernels_) for image in images]
        return np.asarray(np.array(peaks) - self.offsets_)

    def _features(self, image: ArrayLike) -> Array:
        pixels = channels_last(image, -1 if self.color else None)
        if self.features == "gradients":
            return gradient_features(pixels, self.cell, channel_axis=-1)
        if self.features == "pulse":
            return pulse.features(pixels, self.cell, channel_axis=-1)
        cells = pixels - min(pixels.min(), 0)
        for axis in (0, 1):
            side = pixels.shape[axis]
            places = np.minimum(np.arange(-(-side // self.cell) * self.cell), side - 1)
            cells = cells.take(places.reshape(-1, self.cell), axis).mean(axis + 1)
        return cells if self.features == "intensity" else _local_contrast(cells)

    def _spectrum(self, image: ArrayLike) -> Array:
        view = recentred(_standardized(self._features(image)), self._plane)
        return np.fft.fft2(view, axes=(0, 1))


def circular_peaks(view: Array, kernels: Array) -> Array:
    """The highest circular correlation of a view with each kernel. Channels are last."""
    products = np.fft.fft2(view, axes=(0, 1)) * np.fft.fft2(kernels, axes=(1, 2)).conj()
    return np.asarray(np.fft.ifft2(products.sum(axis=3)).real.max(axis=(1, 2)))


def _local_contrast(light: Array) -> Array:
    width = 2 * max(1, int(0.175 * np.sqrt(light[..., 0].size) + 0.5)) + 1

    def box(values: Array) -> Array:
        return np.asarray(ndimage.uniform_filter(values, (width, width, 1), mode="constant"))

    present = box(np.ones_like(light))
    surround = box(box(light) / present) / present
    return np.asarray((light - surround) / (light + surround + 0.04 * light.mean()))


def _standardized(image: Array) -> Array:
    centred = image - image.mean(axis=(0, 1))
    return np.asarray(centred / np.linalg.norm(centred))
