"""Eigenfaces, less what scikit-learn adds. The command line uses them so."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_batch, as_count
from ._labels import as_labels, as_text, note_on
from ._recognizer import Answers, Recognizer
from ._types import Array, FilePath, Floats, Images


@dataclass(frozen=True, eq=False)
class Recognition(Answers):
    """The result of `Eigenfaces.classify`, with a row for each image."""

    nearest: Array
    """The index in `enrolled_` of the image with the nearest weights."""
    distances: Floats
    """The Euclidean distance between the two images' weights."""
    face_space_distances: Floats
    """The norm of the part of the image that the eigenfaces cannot represent."""

    def _measures(self) -> dict[str, Floats]:
        own = {"distance": self.distances, "face_space_distance": self.face_space_distances}
        return super()._measures() | own


class FaceRecognizer(Recognizer[_core.Eigenfaces, Recognition]):
    mean_: Floats
    components_: Floats
    n_components_: int
    explained_variance_: Floats
    explained_variance_ratio_: Floats
    size_: tuple[int, int]
    enrolled_: Array

    _native = _core.Eigenfaces
    _result = Recognition

    def __init__(
        self, n_components: float | None = 50, *, normalize: bool = True, color: bool = False
    ) -> None:
        self.n_components = n_components
        self.normalize = normalize
        self.color = color

    def fit(self, images: Images, labels: Iterable[Any] | None = None) -> Self:
        """Learn from two or more images of one size. With `labels`, also enrol them."""
        arrays, given = as_batch(images, "images"), [] if labels is None else as_labels(labels)
        if labels is not None and len(arrays) and not given:
            raise ValueError("labels is empty but must hold one for each image, or be None")
        model = _core.Eigenfaces(*self._amount(), bool(self.normalize), bool(self.color))
        model.metadata = note_on(given)
        model.fit(arrays, as_text(given))
        return self._adopt(model)

    def enroll(self, images: Images, labels: Any) -> Self:
        """Add images of new or known people. The eigenfaces stay as they are.

        Args:
            labels: One for each image, or one for all.
        """
        old, arrays = self._trained(), as_batch(images, "images")
        given = [labels] * len(arrays) if np.isscalar(labels) else as_labels(labels)
        note = note_on(self.classes_[:1].tolist() + given)
        model = old.with_enrolled(arrays, as_text(given))
        model.metadata = old.metadata | note
        return self._adopt(model)

    def transform(self, images: Images) -> Floats:
        """(n, n_components_): each image's weights."""
        return self._trained().transform(as_batch(images, "images"))

    def fit_transform(self, images: Images, labels: Iterable[Any] | None = None) -> Floats:
        """`fit`, and then `transform` the same images."""
        arrays = as_batch(images, "images")
        return self.fit(arrays, labels).transform(arrays)

    def inverse_transform(self, weights: ArrayLike) -> Floats:
        """The normalised image for each row of weights."""
        model, rows = self._trained(), as_array(weights, "weights")
        if rows.ndim != 2:
            raise ValueError(f"weights has shape {rows.shape} but must be (n, components)")
        return self._as_images(model.inverse_transform(rows))

    def reconstruct(self, images: Images) -> Floats:
        """Each image as the eigenfaces can render it, in its own brightness and contrast."""
        return self._as_images(self._trained().reconstruct(as_batch(images, "images")))

    def face_space_distance(self, images: Images) -> Floats:
        """The norm of each normalised image's reconstruction error: large for what is no face."""
        return self._trained().face_space_distance(as_batch(images, "images"))

    def validation_accuracy(self) -> float | None:
        """The share of held-out images that got their class; None if none could be held out."""
        return self._trained().validation_accuracy()

    @classmethod
    def _load(cls, path: FilePath) -> Self:
        model = _core.Eigenfaces.load(path)
        count, share, normalize, color = model.options()
        amount = share or (None if count == sys.maxsize else count)
        return cls(amount, normalize=normalize, color=color)._adopt(model)

    def __getstate__(self) -> dict[str, Any]:
        # The model's bytes hold them.
        return {
            k: v for k, v in super().__getstate__().items() if k not in ("mean_", "components_")
        }

    def _amount(self) -> tuple[int, float | None]:
        amount: Any = self.n_components
        if not isinstance(amount, float | np.floating):
            return sys.maxsize if amount is None else as_count(amount, "n_components") or 0, None
        if not 0 < amount < 1:
            raise ValueError(
                f"n_components is {amount!r} but must be an integer, a share above 0 and below 1, "
                "or None"
            )
        return sys.maxsize, float(amount)

    def _adopt(self, model: _core.Eigenfaces) -> Self:
        super()._adopt(model)
        self.size_, mean, components, self.explained_variance_, total = model.space()
        self._keeps_bands = model.options()[3]
        self.mean_, self.components_ = self._as_images(mean)[0], self._as_images(components)
        self.n_components_ = len(components)
        self.explained_variance_ratio_ = self.explained_variance_ / total
        self.enrolled_ = self._names[model.enrolled()]
        return self

    def _as_images(self, rows: Floats) -> Floats:
        height, width = self.size_
        planes = rows.reshape(len(rows), rows.shape[1] // (height * width), height, width)
        return np.moveaxis(planes, 1, -1) if self._keeps_bands else planes[:, 0]
