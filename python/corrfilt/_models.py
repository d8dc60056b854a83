"""Opens a model file of any kind."""

from typing import Any

import corrfilt

from . import _core
from ._types import FilePath


def load(path: FilePath) -> Any:
    """Open a `Detector` or a `FilterClassifier` that Python, the command line or C++ saved.

    No code in the file runs.
    """
    if _core.model_kind(path) == "classifier":
        return corrfilt.FilterClassifier._load(path)
    return corrfilt.Detector._load(path)
