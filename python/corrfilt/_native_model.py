"""What the estimators that wrap a model of the core have in common."""

from abc import ABC
from typing import Any, ClassVar, Self

from . import _core
from ._types import FilePath


class NativeModel[
    Native: (_core.FilterClassifier, _core.Eigenfaces, _core.PulseSignature, _core.QCF)
](ABC):
    _model: Native
    _native: type[Native]
    _not_fitted: ClassVar[type[Exception]] = ValueError

    def save(self, path: FilePath) -> None:
        """Write a model file for `load` or C++. An old file is replaced only by a complete one."""
        self._trained().save(path)

    def __getstate__(self) -> dict[str, Any]:
        model = vars(self).get("_model")
        return vars(self) | ({"_model": model.to_bytes()} if model else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_model" in state:
            self._adopt(self._native.from_bytes(state["_model"]))

    def _adopt(self, model: Native) -> Self:
        self._model = model
        return self

    def _trained(self) -> Native:
        if not hasattr(self, "_model"):
            raise self._not_fitted("the model is not trained; call fit first")
        return self._model
