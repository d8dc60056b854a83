"""The filter classifier, less what scikit-learn adds. The command line uses it so."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_count, as_images, choice
from ._labels import note_on, typed
from ._types import Array, FilePath, Floats, Images


@dataclass(frozen=True, eq=False)
class Classification:
    """A row for each image."""

    labels: Array
    """The best class, even where it is not `known`."""
    scores: Floats
    """That class's score."""
    known: Array
    """False where the score is too low for the rate or threshold that was given."""
    shifts: Floats
    """(n, 2): the rows and columns by which the image is displaced from the views it matches."""
    class_scores: Floats
    """(n, classes), in the order of `classes_`."""

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False)
class ClassFilters:
    """A row for each filter."""

    kernels: Array
    """(n, rows, columns, channels), of unit length, for `prefiltered` images."""
    labels: Array
    offsets: Floats
    """Taken from a filter's peak, for its score."""

    def __len__(self) -> int:
        return len(self.labels)


class Classifier:
    classes_: Array
    settings_: dict[str, Any]
    size_: tuple[int, int]
    validation_accuracy_: float | None

    _not_fitted: ClassVar[type[Exception]] = ValueError

    def __init__(
        self,
        features: Literal["auto", "intensity", "contrast", "gradients"] = "auto",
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
            images: Of any sizes; the model takes their median.
            labels: A string or an integer for each.
        """
        arrays, given = as_images(images, "images"), _as_labels(labels)
        model = _core.FilterClassifier(
            _core.Features[choice(self.features, "features", _core.Features.__members__)],
            as_count(self.cell, "cell"),
            self.alpha,
            as_count(self.clusters, "clusters"),
            self.turn,
            self.remove_common,
            bool(self.color),
        )
        model.metadata = note_on(given)
        model.fit(arrays, list(map(str, given)))
        return self._adopt(model)

    def classify(
        self,
        images: Images,
        *,
        unknown_rate: float | None = None,
        false_accept_rate: float | None = None,
        threshold: float | None = None,
    ) -> Classification:
        """Each image's class, score and shift. Give at most one of the three limits.

        An image that is not of `size_` is tried both stretched to it and cut or padded to it.

        Args:
            unknown_rate: The share of images of the known classes to mark as not `known`.
            false_accept_rate: The share of images of other classes that may be marked as `known`.
            threshold: The least score that is.
        """
        model = self._trained()
        least = model.threshold(unknown_rate, false_accept_rate, threshold)
        best, known, shifts, scores = model.classify(as_images(images, "images"), least)
        return Classification(
            self._names[best], scores.max(axis=1), known, shifts, scores[:, self._names.argsort()]
        )

    def predict(
        self,
        images: Images,
        *,
        unknown_rate: float | None = None,
        false_accept_rate: float | None = None,
        threshold: float | None = None,
        unknown_label: Any = None,
    ) -> Array:
        """Each image's class. With one of the limits of `classify`, some may be unknown.

        Args:
            unknown_label: The answer for those: "unknown" among strings and -1 among numbers if
                None.
        """
        found = self.classify(
            images,
            unknown_rate=unknown_rate,
            false_accept_rate=false_accept_rate,
            threshold=threshold,
        )
        if unknown_rate is None and false_accept_rate is None and threshold is None:
            return found.labels
        is_text = self.classes_.dtype.kind == "U"
        if unknown_label is None:
            unknown_label = "unknown" if is_text else -1
        if unknown_label in self.classes_.tolist():
            raise ValueError(f"{unknown_label!r} is a class, so give another unknown_label")
        alike = is_text == isinstance(unknown_label, str)
        labels = found.labels if alike else found.labels.astype(object)
        return np.where(found.known, labels, unknown_label)

    def decision_function(self, images: Images) -> Floats:
        """(n, classes): each class's score. For two, (n,): the second's less the first's."""
        scores = self.classify(images).class_scores
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def verify(self, images: Images, claims: Any, *, false_accept_rate: float = 0.01) -> Array:
        """Whether each image shows the class that is claimed for it.

        Args:
            claims: A class for each image, or one for all.
            false_accept_rate: The share of false claims that may pass.
        """
        model, arrays = self._trained(), as_images(images, "images")
        places = {name: place for place, name in enumerate(self._names.tolist())}
        given = [claims] * len(arrays) if np.isscalar(claims) else _as_labels(claims)
        if others := [claim for claim in given if claim not in places]:
            raise ValueError(f"{others[0]!r} is claimed but is not one of the classes")
        upheld = model.verify(arrays, [places[claim] for claim in given], false_accept_rate)
        return np.array(upheld, dtype=bool)

    def threshold(
        self, *, unknown_rate: float | None = None, false_accept_rate: float | None = None
    ) -> float:
        """The least score that `classify` marks as known at one of its rates."""
        return self._trained().threshold(unknown_rate, false_accept_rate, None)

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

    def save(self, path: FilePath) -> None:
        """Write a model file for `load` or C++. An old file stays whole until the new one is."""
        self._trained().save(path)

    @classmethod
    def _load(cls, path: FilePath) -> Self:
        model = _core.FilterClassifier.load(path)
        return cls(**model.options())._adopt(model)

    def __getstate__(self) -> dict[str, Any]:
        model = vars(self).get("_model")
        return vars(self) | ({"_model": model.to_bytes()} if model else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_model" in state:
            self._adopt(_core.FilterClassifier.from_bytes(state["_model"]))

    def _adopt(self, model: _core.FilterClassifier) -> Self:
        self._model = model
        self._names = np.array(typed(model.classes(), model.metadata))
        self.classes_ = np.sort(self._names)
        self.settings_ = model.settings()
        self.size_ = model.size()
        self.validation_accuracy_ = model.validation_accuracy()
        return self

    def _trained(self) -> _core.FilterClassifier:
        if not hasattr(self, "_model"):
            raise self._not_fitted("the classifier is not trained; call fit first")
        return self._model


def _as_labels(labels: Any) -> list[Any]:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise ValueError(f"labels is {labels!r} but must be a sequence with one for each image")
    return list(labels.tolist() if isinstance(labels, np.ndarray) else labels)
