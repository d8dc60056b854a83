"""What the models that name images have in common."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from . import _core
from ._arrays import as_batch, as_optional_number
from ._labels import typed
from ._native_model import NativeModel
from ._types import Array, Floats, Images

# `predict` holds about so many classes' scores at a time.
_MOST_SCORES = 1 << 21


@dataclass(frozen=True, eq=False)
class Answers:
    """A row for each image."""

    labels: Array
    """The best class, even where it is not `known`."""
    scores: Floats
    """That class's score."""
    known: Array
    """False where the score is too low for the rate or threshold that was given."""
    class_scores: Floats
    """(n, classes), in the order of `classes_`."""

    def __len__(self) -> int:
        return len(self.labels)

    def _measures(self) -> dict[str, Floats]:
        """The numbers for a table, by their columns' names."""
        return {"score": self.scores}


class Recognizer[
    Native: (_core.FilterClassifier, _core.Eigenfaces, _core.PulseSignature),
    Result: Answers,
](NativeModel[Native]):
    classes_: Array

    _result: type[Result]

    def classify(
        self,
        images: Images,
        *,
        unknown_rate: float | None = None,
        false_accept_rate: float | None = None,
        threshold: float | None = None,
    ) -> Result:
        """Each image's class, its scores and more. Give at most one of the keyword arguments.

        Args:
            unknown_rate: The share of images of the known classes to mark as not `known`.
            false_accept_rate: The share of images of other classes that may be marked as `known`.
            threshold: The least score that is marked as `known`.
        """
        model = self._trained()
        least = self._least_score(unknown_rate, false_accept_rate, threshold)
        best, known, scores, *more = model.classify(as_batch(images, "images"), least)
        by_class = scores.take(self._order, axis=1)
        return self._result(self._names[best], scores.max(axis=1), known, by_class, *more)

    def predict(
        self,
        images: Images,
        *,
        unknown_rate: float | None = None,
        false_accept_rate: float | None = None,
        threshold: float | None = None,
        unknown_label: Any = None,
    ) -> Array:
        """Each image's class. With a rate or threshold, as for `classify`, some may be unknown.

        Args:
            unknown_label: The answer for unknown images. If None, it is "unknown" among string
                labels and -1 among numbers.
        """
        least = self._least_score(unknown_rate, false_accept_rate, threshold)
        best, known = self._best(as_batch(images, "images"), least)
        labels: Array = self._names[best]
        if unknown_rate is None and false_accept_rate is None and threshold is None:
            return labels
        is_text = self.classes_.dtype.kind == "U"
        if unknown_label is None:
            unknown_label = "unknown" if is_text else -1
        if unknown_label in self.classes_.tolist():
            raise ValueError(f"{unknown_label!r} is a class, so give another unknown_label")
        alike = is_text == isinstance(unknown_label, str)
        return np.where(
            np.asarray(known), labels if alike else labels.astype(object), unknown_label
        )

    def decision_function(self, images: Images) -> Floats:
        """(n, classes): each class's score. For two classes, (n,): the second minus the first."""
        scores = self.classify(images).class_scores
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def threshold(
        self, *, unknown_rate: float | None = None, false_accept_rate: float | None = None
    ) -> float:
        """The least score that `classify` marks as known at one of its rates."""
        return self._least_score(unknown_rate, false_accept_rate, None)

    def _best(self, images: Array | list[Array], least: float) -> tuple[Array, Array]:
        """The core's label for each image, and whether it is known."""
        model = self._trained()
        batch = _MOST_SCORES // (len(self.classes_) + 1) + 1
        if len(images) <= batch:
            return model.classify(images, least)[:2]
        parts = (self._best(images[i : i + batch], least) for i in range(0, len(images), batch))
        best, known = map(np.concatenate, zip(*parts, strict=True))
        return best, known

    def _least_score(
        self, unknown_rate: float | None, false_accept_rate: float | None, threshold: float | None
    ) -> float:
        return self._trained().threshold(
            as_optional_number(unknown_rate, "unknown_rate"),
            as_optional_number(false_accept_rate, "false_accept_rate"),
            as_optional_number(threshold, "threshold"),
        )

    def _adopt(self, model: Native) -> Self:
        self._names = np.array(typed(model.classes(), model.metadata))
        self._order = self._names.argsort()
        self.classes_ = self._names[self._order]
        self._model = model
        return self
