"""What the models that name images share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Floats


class BestClass(ABC):
    """A class scores as the best of its training images does. No image is rejected as unknown."""

    _labels: list[Any]

    @property
    def classes_(self) -> Array:
        return np.unique(self._labels)

    def decision_function(self, images: Iterable[ArrayLike]) -> Floats:
        """(n, classes), for two classes too."""
        scores, labels = self._scores(images), np.array(self._labels)
        return np.column_stack([scores[:, labels == label].max(axis=1) for label in self.classes_])

    def predict(self, images: Iterable[ArrayLike]) -> Array:
        return np.asarray(self.classes_[self.decision_function(images).argmax(axis=1)])

    @abstractmethod
    def _scores(self, images: Iterable[ArrayLike]) -> Floats:
        """(n, training images)"""
