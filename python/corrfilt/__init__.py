"""Learn an object from a few examples and find it in large images.

>>> detector = corrfilt.Detector().fit(examples)
>>> detector.detect(scene).boxes
"""

# Names load on first use, so a program pays only for what it needs, and the reference runs
# without the extension.
lazy from . import fields, filters, linalg, pulse, reference
lazy from . import plot as plot
lazy from ._classifier import ClassFilters, Classification
lazy from ._correlation import correlate, match_template
lazy from ._detections import Detections
lazy from ._detector import Detector, Label, Template
lazy from ._eigenfaces import Recognition
lazy from ._estimators import QCF, Eigenfaces, FilterClassifier, PulseSignature
lazy from ._evaluation import Evaluation, evaluate
lazy from ._features import gradient_features
lazy from ._frames import Frame, open_image, read_frames
lazy from ._images import read_image
lazy from ._models import load
lazy from ._peaks import find_peaks, pce, psr
lazy from ._registration import register
lazy from ._results import Peaks, Registration
lazy from ._runtime import __version__, get_num_threads, instruction_set, set_num_threads
lazy from ._signatures import SignatureMatches
lazy from ._table_writer import TableWriter
lazy from ._tables import BoxTable, read_boxes

# Without `plot`, since `import *` must work without Matplotlib.
__all__ = [
    "QCF",
    "BoxTable",
    "ClassFilters",
    "Classification",
    "Detections",
    "Detector",
    "Eigenfaces",
    "Evaluation",
    "FilterClassifier",
    "Frame",
    "Label",
    "Peaks",
    "PulseSignature",
    "Recognition",
    "Registration",
    "SignatureMatches",
    "TableWriter",
    "Template",
    "__version__",
    "correlate",
    "evaluate",
    "fields",
    "filters",
    "find_peaks",
    "get_num_threads",
    "gradient_features",
    "instruction_set",
    "linalg",
    "load",
    "match_template",
    "open_image",
    "pce",
    "psr",
    "pulse",
    "read_boxes",
    "read_frames",
    "read_image",
    "reference",
    "register",
    "set_num_threads",
]
