"""The filter classifier, less what scikit-learn adds. The command line uses it so."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_batch, as_count, as_number, as_optional_number, choice
from ._labels import as_labels, as_text, note_on
from ._recognizer import Answers, Recognizer
from ._types import Array, FilePath, Floats, Images


@dataclass(frozen=True, eq=False)
class Classification(Answers):
    """The result of `FilterClassifier.classify`, with a row for each image."""

    shifts: Floats
    """(n, 2): the rows and columns by which the image is displaced from the views it matches."""

    def _measures(self) -> dict[str, Floats]:
        return super()._measures() | {"shift_x": self.shifts[:, 1], "shift_y": self.shifts[:, 0]}


@dataclass(frozen=True, eq=False)
class ClassFilters:
    """The result of `FilterClassifier.filters`, with a row for each filter."""

    kernels: Array
    """(n, rows, columns, channels), of unit length, for `prefiltered` images."""
    labels: Array
    """The class of each filter."""
    offsets: Floats
    """Subtracted from a filter's peak to give its score."""

    def __len__(self) -> int:
        return len(self.labels)


class Classifier(Recognizer[_core.FilterClassifier, Classification]):
    settings_: dict[str, Any]
    size_: tuple[int, int]
    validation_accuracy_: float | None

    _native = _core.FilterClassifier
    _result = Classification

    def __init__(
        self,
        features: Literal["auto", "intensity", "contrast", "gradients", "pulse"] = "auto",
        *,
        cell: int | None = None,
        alpha: float | None = None,
        clusters: int | None = None,
        turn: float | None = None,
        remove_common: bool | None = None,
        color: bool = False,
    ) -> None:
        self.features = features
        self.cell = cell
        self.alpha = alpha
        self.clusters = clusters
        self.turn = turn
        self.remove_common = remove_common
        self.color = color

    def fit(self, images: Images, labels: Iterable[Any]) -> Self:
        """Learn from one or more images of each class.

        Args:
            images: They may differ in size; the model takes the median size. A later image of
                another size is tried both stretched to that and cut or padded to it.
            labels: A string or an integer for each.
        """
        arrays, given = as_batch(images, "images"), as_labels(labels)
        model = _core.FilterClassifier(
            _core.Features[choice(self.features, "features", _core.Features.__members__)],
            as_count(self.cell, "cell"),
            as_optional_number(self.alpha, "alpha"),
            as_count(self.clusters, "clusters"),
            as_optional_number(self.turn, "turn"),
            None if self.remove_common is None else bool(self.remove_common),
            bool(self.color),
        )
        model.metadata = note_on(given)
        model.fit(arrays, as_text(given))
        return self._adopt(model)

    def verify(self, images: Images, claims: Any, *, false_accept_rate: float = 0.01) -> Array:
        """Whether each image shows the class that is claimed for it.

        Args:
            claims: A class for each image, or one for all.
            false_accept_rate: The share of false claims that may pass.
        """
        model, arrays = self._trained(), as_batch(images, "images")
        places = {name: place for place, name in enumerate(self._names.tolist())}
        given = [claims] * len(arrays) if np.isscalar(claims) else as_labels(claims)
        if others := [claim for claim in given if claim not in places]:
            raise ValueError(f"{others[0]!r} is claimed but is not one of the classes")
        rate = as_number(false_accept_rate, "false_accept_rate")
        upheld = model.verify(arrays, [places[claim] for claim in given], rate)
        return np.array(upheld, dtype=bool)

    def prefiltered(self, image: ArrayLike) -> Array:
        """An image as the filters see it: its features, padded, whitened and of unit length.

        A class scores the highest of its filters' circular correlations with this, each less its
        offset.
        """
        return self._trained().prefiltered(as_array(image, "image"))

    def filters(self) -> ClassFilters:
        """A copy of the filters of all classes."""
        labels, offsets, kernels = zip(*self._trained().filters(), strict=True)
        return ClassFilters(np.array(kernels), self._names[list(labels)], np.array(offsets))

    @classmethod
    def _load(cls, path: FilePath) -> Self:
        model = _core.FilterClassifier.load(path)
        return cls(**model.options())._adopt(model)

    def _adopt(self, model: _core.FilterClassifier) -> Self:
        self.settings_ = model.settings()
        self.size_ = model.size()
        self.validation_accuracy_ = model.validation_accuracy()
        return super()._adopt(model)
