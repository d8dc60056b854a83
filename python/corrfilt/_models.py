"""Opens a model file of any kind."""

from typing import Any

import corrfilt

from . import _core
from ._types import FilePath


def load(path: FilePath) -> Any:
    """Open a model of any kind that Python, the command line or C++ saved.

    The result is a `Detector`, `FilterClassifier`, `Eigenfaces`, `PulseSignature` or `QCF`. No code
    in the file runs.
    """
    names = {
        "classifier": "FilterClassifier",
        "eigenfaces": "Eigenfaces",
        "pulse": "PulseSignature",
        "qcf": "QCF",
    }
    try:
        return getattr(corrfilt, names.get(_core.model_kind(path), "Detector"))._load(path)
    except ValueError as error:
        if str(error).startswith("cannot load"):
            raise
        # The core takes labels as any bytes, and leaves their type to us.
        raise ValueError(f"cannot load {path}: it is damaged: {error}") from None
