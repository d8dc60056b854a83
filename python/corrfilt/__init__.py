"""Learn an object from a few examples and find it in large images.

>>> detector = corrfilt.Detector().fit(examples)
>>> detector.detect(scene).boxes
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import fields as fields
    from . import filters as filters
    from . import linalg as linalg
    from . import plot as plot
    from . import pulse as pulse
    from . import reference as reference
    from ._classifier import ClassFilters as ClassFilters
    from ._classifier import Classification as Classification
    from ._correlation import correlate as correlate
    from ._correlation import match_template as match_template
    from ._detections import Detections as Detections
    from ._detector import Detector as Detector
    from ._detector import Label as Label
    from ._detector import Template as Template
    from ._eigenfaces import Recognition as Recognition
    from ._estimators import QCF as QCF
    from ._estimators import Eigenfaces as Eigenfaces
    from ._estimators import FilterClassifier as FilterClassifier
    from ._estimators import PulseSignature as PulseSignature
    from ._evaluation import Evaluation as Evaluation
    from ._evaluation import evaluate as evaluate
    from ._features import gradient_features as gradient_features
    from ._frames import Frame as Frame
    from ._frames import open_image as open_image
    from ._frames import read_frames as read_frames
    from ._images import read_image as read_image
    from ._models import load as load
    from ._peaks import find_peaks as find_peaks
    from ._peaks import pce as pce
    from ._peaks import psr as psr
    from ._registration import register as register
    from ._results import Peaks as Peaks
    from ._results import Registration as Registration
    from ._runtime import __version__ as __version__
    from ._runtime import get_num_threads as get_num_threads
    from ._runtime import instruction_set as instruction_set
    from ._runtime import set_num_threads as set_num_threads
    from ._signatures import SignatureMatches as SignatureMatches
    from ._table_writer import TableWriter as TableWriter
    from ._tables import BoxTable as BoxTable
    from ._tables import read_boxes as read_boxes

# Names load on first use, so a program pays only for what it needs, and the reference runs
# without the extension.
_SUBMODULES = ("fields", "filters", "linalg", "plot", "pulse", "reference")
_NAMES = {
    "_classifier": ("ClassFilters", "Classification"),
    "_correlation": ("correlate", "match_template"),
    "_detections": ("Detections",),
    "_detector": ("Detector", "Label", "Template"),
    "_eigenfaces": ("Recognition",),
    "_estimators": ("QCF", "Eigenfaces", "FilterClassifier", "PulseSignature"),
    "_evaluation": ("Evaluation", "evaluate"),
    "_features": ("gradient_features",),
    "_frames": ("Frame", "open_image", "read_frames"),
    "_images": ("read_image",),
    "_models": ("load",),
    "_peaks": ("find_peaks", "pce", "psr"),
    "_registration": ("register",),
    "_results": ("Peaks", "Registration"),
    "_runtime": ("__version__", "get_num_threads", "instruction_set", "set_num_threads"),
    "_signatures": ("SignatureMatches",),
    "_table_writer": ("TableWriter",),
    "_tables": ("BoxTable", "read_boxes"),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    # `import *` must work without Matplotlib.
    __all__ = sorted({*_SUBMODULES, *_HOMES} - {"plot"})

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted([*_SUBMODULES, *_HOMES])
