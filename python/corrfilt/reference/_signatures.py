"""Recognition by the nearest pulse signature."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from .._pulse_models import DataRange, Kind, Model
from .._types import Floats
from . import pulse
from ._classes import BestClass


class PulseSignature(BestClass):
    """It learns no range: without a `data_range`, each image's type decides."""

    def __init__(
        self,
        kind: Kind = "deviation",
        model: Model = "scm",
        steps: int = 37,
        data_range: DataRange = None,
        *,
        grid: tuple[int, int] = (1, 1),
    ) -> None:
        self.kind, self.model, self.steps = kind, model, steps
        self.data_range, self.grid = data_range, grid

    def fit(self, images: Iterable[ArrayLike], labels: Iterable[Any] | None = None) -> Self:
        self.signatures_ = self.transform(images)
        self._labels = [] if labels is None else list(labels)
        return self

    def transform(self, images: Iterable[ArrayLike]) -> Floats:
        settings = self.kind, self.model, self.steps, self.data_range
        return pulse.signatures(images, *settings, grid=self.grid)

    def fit_transform(
        self, images: Iterable[ArrayLike], labels: Iterable[Any] | None = None
    ) -> Floats:
        return self.fit(images, labels).signatures_

    def _scores(self, images: Iterable[ArrayLike]) -> Floats:
        return np.asarray(1 / (1 + cdist(self.transform(images), self.signatures_)))
