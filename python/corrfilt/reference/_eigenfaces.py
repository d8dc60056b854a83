"""The five steps of Baik's paper."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._types import Floats
from ._classes import BestClass
from ._pixels import channels_last


class Eigenfaces(BestClass):
    """With a singular value decomposition in place of the eigenproblem, and no calibration."""

    def __init__(
        self, n_components: float | None = 50, *, normalize: bool = True, color: bool = False
    ) -> None:
        self.n_components, self.normalize, self.color = n_components, normalize, color

    def fit(self, images: Iterable[ArrayLike], labels: Iterable[Any] | None = None) -> Eigenfaces:
        images = list(images)
        pixels = self._pixels(images)
        rows = pixels.reshape(len(pixels), -1)
        self._brightness, self._contrast = rows.mean(), rows.std(axis=1).mean()
        rows = self._normalized(images)
        self.mean_ = rows.mean(axis=0).reshape(pixels.shape[1:])
        _, lengths, axes = np.linalg.svd(rows - self.mean_.ravel(), full_matrices=False)
        variances = lengths**2 / (len(rows) - 1)
        self._total = variances.sum()
        count = self.n_components or len(variances)
        if isinstance(count, float):
            count = int(np.searchsorted(variances.cumsum() / self._total, count)) + 1
        axes = axes[: min(count, np.sum(variances > 1e-11 * variances[0]))]
        is_top = abs(axes) >= (1 - 1e-8) * abs(axes).max(axis=1, keepdims=True)
        self._axes = axes * np.sign(axes[np.arange(len(axes)), is_top.argmax(axis=1)])[:, None]
        self.components_ = self._axes.reshape(-1, *self.mean_.shape)
        self.explained_variance_ = variances[: len(axes)]
        self._labels = [] if labels is None else list(labels)
        self._weights = self.transform(images)[: len(self._labels)]
        return self

    def enroll(self, images: Iterable[ArrayLike], labels: Iterable[Any]) -> Eigenfaces:
        self._labels += labels
        self._weights = np.r_[self._weights, self.transform(images)]
        return self

    def transform(self, images: Iterable[ArrayLike]) -> Floats:
        return np.asarray((self._normalized(images) - self.mean_.ravel()) @ self._axes.T)

    def fit_transform(
        self, images: Iterable[ArrayLike], labels: Iterable[Any] | None = None
    ) -> Floats:
        images = list(images)
        return self.fit(images, labels).transform(images)

    def inverse_transform(self, weights: ArrayLike) -> Floats:
        return np.asarray(self.mean_ + np.tensordot(np.asarray(weights), self.components_, 1))

    def reconstruct(self, images: Iterable[ArrayLike]) -> Floats:
        images = list(images)
        rebuilt = self.inverse_transform(self.transform(images))
        if not self.normalize:
            return rebuilt
        standard = (rebuilt - self._brightness) / self._contrast
        pairs = zip(standard, self._pixels(images), strict=True)
        return np.array([face * pixels.std() + pixels.mean() for face, pixels in pairs])

    def face_space_distance(self, images: Iterable[ArrayLike]) -> Floats:
        rows = self._normalized(images) - self.mean_.ravel()
        return np.asarray(np.linalg.norm(rows - rows @ self._axes.T @ self._axes, axis=1))

    def _scores(self, images: Iterable[ArrayLike]) -> Floats:
        images = list(images)
        squares = ((self.transform(images)[:, None] - self._weights) ** 2).sum(axis=2)
        outside = self.face_space_distance(images)[:, None] ** 2
        return np.asarray(1 - (squares + outside / 10) / (2 * self._total))

    def _pixels(self, images: Iterable[ArrayLike]) -> Floats:
        if self.color:
            return np.array([np.atleast_3d(image) for image in images], float)
        return np.array([channels_last(image, None)[..., 0] for image in images])

    def _normalized(self, images: Iterable[ArrayLike]) -> Floats:
        pixels = self._pixels(images)
        rows = pixels.reshape(len(pixels), -1)
        if not self.normalize:
            return rows
        standard = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
        return np.asarray(standard * self._contrast + self._brightness)
