"""Recognition by pulse signatures, less what scikit-learn adds. The command line uses it so."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from . import _core
from ._arrays import as_batch
from ._labels import as_labels, as_text, note_on
from ._pulse_models import DataRange, Kind, Model
from ._pulse_options import as_grid, as_kind, as_options, model_of
from ._recognizer import Answers, Recognizer
from ._types import Array, FilePath, Floats, Images


@dataclass(frozen=True, eq=False)
class SignatureMatches(Answers):
    """The result of `PulseSignature.classify`, with a row for each image."""

    nearest: Array
    """The index of the training image with the nearest signature."""
    distances: Floats
    """The Euclidean distance between the two signatures. A score is 1 / (1 + distance)."""

    def _measures(self) -> dict[str, Floats]:
        return super()._measures() | {"distance": self.distances}


class SignatureRecognizer(Recognizer[_core.PulseSignature, SignatureMatches]):
    data_range_: tuple[float, float]
    signatures_: Floats
    enrolled_: Array
    validation_accuracy_: float | None

    _native = _core.PulseSignature
    _result = SignatureMatches

    def __init__(
        self,
        kind: Kind = "deviation",
        model: Model = "scm",
        steps: int = 37,
        data_range: DataRange = None,
        *,
        grid: tuple[int, int] = (1, 1),
    ) -> None:
        self.kind = kind
        self.model = model
        self.steps = steps
        self.data_range = data_range
        self.grid = grid

    def fit(self, images: Images, labels: Iterable[Any] | None = None) -> Self:
        """Learn the range from images of any sizes. With `labels`, also keep their signatures."""
        arrays = as_batch(images, "images")
        given = [] if labels is None else as_labels(labels)
        if labels is not None and len(given) != len(arrays):
            raise ValueError(f"there are {len(given)} labels for {len(arrays)} images")
        model = _core.PulseSignature(
            as_kind(self.kind),
            as_options(self.model, self.steps, self.data_range, arrays),
            as_grid(self.grid),
        )
        model.metadata = note_on(given)
        model.fit(arrays, as_text(given))
        return self._adopt(model)

    def transform(self, images: Images) -> Floats:
        """A row for each image: its signature."""
        return self._trained().transform(as_batch(images, "images"))

    def fit_transform(self, images: Images, labels: Iterable[Any] | None = None) -> Floats:
        """`fit`, and then `transform` the same images."""
        arrays = as_batch(images, "images")
        self.fit(arrays, labels)
        return self.transform(arrays) if labels is None else self.signatures_.copy()

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Names for the columns of `transform`. Images have no `input_features` to go by."""
        kind, pulses, grid = self._trained().options()
        parts = [""] if grid == (1, 1) else [f"row{y}_column{x}_" for y, x in np.ndindex(grid)]
        steps = range(1, pulses.steps + 1)
        return np.array([f"{part}{kind.name}{step}" for part in parts for step in steps], object)

    @classmethod
    def _load(cls, path: FilePath) -> Self:
        native = _core.PulseSignature.load(path)
        kind, pulses, grid = native.options()
        settings: Any = kind.name, model_of(pulses.network), pulses.steps, pulses.data_range
        return cls(*settings, grid=grid)._adopt(native)

    def _adopt(self, model: _core.PulseSignature) -> Self:
        super()._adopt(model)
        self.data_range_, self.signatures_ = model.data_range(), model.signatures()
        self.enrolled_ = self._names[model.enrolled()]
        self.validation_accuracy_ = model.validation_accuracy()
        return self
