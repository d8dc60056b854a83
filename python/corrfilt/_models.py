"""Opens a model file of any kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from . import _core
from ._types import FilePath

# For each kind of file: the module and class that hold it, and its estimator for scikit-learn.
_KINDS = {
    "detector": ("_detector", "Detector", None),
    "classifier": ("_classifier", "Classifier", "FilterClassifier"),
    "eigenfaces": ("_eigenfaces", "FaceRecognizer", "Eigenfaces"),
    "pulse": ("_signatures", "SignatureRecognizer", "PulseSignature"),
    "qcf": ("_qcf", "QuadraticFilter", "QCF"),
}


def load(path: FilePath) -> Any:
    """Open a model of any kind that Python, the command line or C++ saved.

    The result is a `Detector`, `FilterClassifier`, `Eigenfaces`, `PulseSignature` or `QCF`. No code
    in the file runs.
    """
    kind = kind_of(path)
    estimator = _KINDS[kind][2]
    return _load_as("_estimators", estimator, path) if estimator else load_plain(kind, path)


def kind_of(path: FilePath) -> str:
    """A kind that is not known counts as a detector, whose loader tells what is wrong."""
    with _damage_named(path):
        kind = _core.model_kind(path)
    return kind if kind in _KINDS else "detector"


def load_plain(kind: str, path: FilePath) -> Any:
    """A model of that kind, without scikit-learn. A file of another is refused."""
    return _load_as(*_KINDS[kind][:2], path)


def _load_as(module: str, name: str, path: FilePath) -> Any:
    with _damage_named(path):
        return getattr(import_module(f".{module}", __package__), name)._load(path)


@contextmanager
def _damage_named(path: FilePath) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if str(error).startswith("cannot load"):
            raise
        # The core takes labels as any bytes, and leaves their type to us.
        raise ValueError(f"cannot load {path}: it is damaged: {error}") from None
