"""The quadratic correlation filter, less what scikit-learn adds."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_batch, as_integer, as_mode, as_number, choice
from ._labels import note_on, typed
from ._native_model import NativeModel
from ._types import Array, FilePath, Floats, Images, Mode


class QuadraticFilter(NativeModel[_core.QCF]):
    classes_: Array
    class_count_: Array
    eigenvalues_: Floats
    filters_: Floats
    size_: tuple[int, int]
    solved_by_: str

    _native = _core.QCF

    def __init__(
        self,
        n_filters: int = 6,
        *,
        regularization: float = 0.01,
        update: Literal["eigenbasis", "oaevd", "afresh"] = "eigenbasis",
        remove_mean: bool = False,
        color: bool = False,
    ) -> None:
        self.n_filters = n_filters
        self.regularization = regularization
        self.update = update
        self.remove_mean = remove_mean
        self.color = color

    def fit(self, chips: Images, is_target: ArrayLike) -> Self:
        """Learn from chips of one size, each a target (True or 1) or clutter (False or 0).

        Any two other labels will do as well. The one that sorts last then stands for the target.
        """
        model = _core.QCF(
            as_integer(self.n_filters, "n_filters"),
            as_number(self.regularization, "regularization"),
            _core.QcfUpdate[choice(self.update, "update", _core.QcfUpdate.__members__)],
            bool(self.remove_mean),
            bool(self.color),
        )
        model.metadata = _note_on_classes(is_target)
        return self._add(model, chips, is_target)

    def partial_fit(self, chips: Images, is_target: ArrayLike, classes: Any = None) -> Self:
        """Add chips of either kind; the first call is `fit`. If it fails, the model is as it was.

        Args:
            is_target: One value for each chip, or one for all.
            classes: Ignored; scikit-learn's tools pass it.
        """
        if not hasattr(self, "_model"):
            return self.fit(chips, is_target)
        return self._add(self._model, chips, is_target)

    def decision_function(self, chips: Images) -> Floats:
        """The sum of |filter . chip| over the target filters, minus that over the clutter's."""
        return self._trained().scores(as_batch(chips, "chips"))

    def predict(self, chips: Images) -> Array:
        """For each chip, the target's label if its `decision_function` is positive."""
        is_target = self.decision_function(chips) > 0
        return self.classes_.take(is_target.astype(np.intp))

    def score_map(self, scene: ArrayLike, mode: Mode = "valid") -> Array:
        """`decision_function` of each window, in float32, placed as by `correlate`."""
        return self._trained().score_map(as_array(scene, "scene"), as_mode(mode))

    def matrices(self) -> tuple[Floats, Floats]:
        """Rx and Ry: the means of x x' over targets and over clutter, with the regularisation."""
        return self._trained().matrices()

    def spectrum(self) -> Floats:
        """All eigenvalues of (Rx - Ry) w = value (Rx + Ry) w, ascending. This solves afresh."""
        return self._trained().spectrum()

    @classmethod
    def _load(cls, path: FilePath) -> Self:
        model = _core.QCF.load(path)
        count, share, method, remove_mean, color = model.options()
        name: Any = method.name
        made = cls(count, regularization=share, update=name, remove_mean=remove_mean, color=color)
        return made._adopt(model)

    def _add(self, model: _core.QCF, chips: Images, is_target: ArrayLike) -> Self:
        arrays, flags = as_batch(chips, "chips"), np.asarray(is_target)
        given = [flags.item()] * len(arrays) if flags.ndim == 0 else flags.tolist()
        clutter, target = _classes(model)
        if others := [flag for flag in given if flag not in (clutter, target)]:
            raise ValueError(
                f"is_target holds {others[0]!r} but must hold {target!r} and {clutter!r}"
            )
        return self._adopt(model.with_chips(arrays, [flag == target for flag in given]))

    def _adopt(self, model: _core.QCF) -> Self:
        self.size_, self.eigenvalues_, rows, counts, method = model.solution()
        planes = rows.reshape(len(rows), -1, *self.size_)
        self.filters_ = np.moveaxis(planes, 1, -1) if model.options()[4] else planes[:, 0]
        self.classes_, self.class_count_ = np.array(_classes(model)), np.array(counts)
        self.solved_by_ = method.name
        return super()._adopt(model)


def _note_on_classes(labels: ArrayLike) -> dict[str, str]:
    """The metadata that keeps two labels other than True and False."""
    given = np.ravel(labels).tolist()
    if given.count(0) + given.count(1) == len(given):
        return {}
    note, names = note_on(given), sorted(set(given))
    if len(names) != 2:
        raise ValueError(f"is_target holds {len(names)} different labels but must hold two")
    return note | {"clutter_label": str(names[0]), "target_label": str(names[1])}


def _classes(model: _core.QCF) -> list[Any]:
    note = model.metadata
    names = [note[key] for key in ("clutter_label", "target_label") if key in note]
    return typed(names, note) if len(names) == 2 else [False, True]
